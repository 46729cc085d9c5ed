// Tiles of single figures, such as the wind. One whose value is not known is left out.

const EXTREME_UV = 11;

/** `when` says which hours the tiles cover. */
function tiles(items, when) {
  const known = items.filter(isShown);
  if (!known.length) return undefined;
  const list = html("dl", { class: "tiles", "data-count": known.length }, known);
  return html("section", { class: "figures" }, html("p", { class: "hours" }, when), list);
}

function tile(mark, name, value, ...remarks) {
  if (!isShown(value)) return undefined;
  const remark = html("small", {}, remarks);
  return html(
    "div",
    {},
    html("dt", {}, sign(mark), label(name)),
    html("dd", {}, value, " ", remark),
  );
}

function tilesOfNow(current, units) {
  const { humidity } = current;
  const pressure = measure(current.pressure, units.pressure, units.pressure === "hPa" ? 0 : 2);
  return [
    tile("thermometer", "feels_like", degrees(current.apparent_temperature)),
    windTile(current.wind_speed, current.wind_gusts, current.wind_direction, units),
    tile("waves", "humidity", percent(humidity), meter("humidity", humidity / 100)),
    uvTile(current.uv_index),
    tile("gauge", "pressure", pressure),
  ];
}

/** The tiles for a row of totals, or for a day's row. */
function tilesAhead(figures, units) {
  const [low, high] = [figures.apparent_temperature_min, figures.apparent_temperature_max];
  const feel =
    isKnown(low) && isKnown(high) && [...new Set([degrees(high), degrees(low)])].join(" / ");
  return [
    ...fallingAndWindTiles(figures, units),
    tile("thermometer", "feels_like", feel),
    uvTile(figures.uv_index_max),
  ];
}

function fallingAndWindTiles(figures, units) {
  const chance = label("chance", { percent: percent(figures.precipitation_probability) });
  const snow = measure(figures.snowfall, units.snowfall, figures.snowfall < 1 ? 2 : 1);
  return [
    tile("drop", "precipitation", amountText(figures, units), chance),
    figures.snowfall > 0 && tile("flake", "snowfall", snow),
    windTile(figures.wind_speed_max, figures.wind_gusts_max, figures.wind_direction, units),
  ];
}

/** An amount that was rounded to 0, though something falls, is given as less than the last digit. */
function amountText(figures, { precipitation: unit }) {
  const isTrace =
    figures.precipitation === 0 && [figures.condition_code, briefCode(figures)].some(isWet);
  return isTrace
    ? `<${measure(unit === "in" ? 0.01 : 0.1, unit)}`
    : measure(figures.precipitation, unit);
}

/** The wind's tile. Its words say where the wind comes from, and its arrow points where it goes. */
function windTile(speed, gusts, direction, units) {
  const arrow =
    isKnown(direction) &&
    html("i", { class: "vane", style: `rotate: ${direction}deg` }, sign("arrow"));
  const words = joinedText([compassPoint(direction), label("gusts", { speed: number(gusts) })]);
  return tile("wind", "wind", measure(speed, units.wind_speed, 0), arrow, words);
}

function uvTile(index) {
  return tile("sun", "uv_index", number(index), meter("uv", index / EXTREME_UV));
}

function sunTile({ sunrise, sunset, daylight }) {
  if (daylight) return tile("horizon", "sun", label(daylight));
  if (!sunrise) return tile("horizon", "sunset", clockText(sunset, TIME));
  const setting = sunset && `${label("sunset")} ${clockText(sunset, TIME)}`;
  return tile("horizon", "sunrise", clockText(sunrise, TIME), setting);
}

function meter(kind, share) {
  return html("i", { class: `meter ${kind}`, style: `--share: ${Math.min(1, share)}` });
}
