// Temperature and precipitation by hour. To a keyboard and a screen reader it is a slider
// over the hours, whose value is the text of the readout.

const BAR_HEIGHT = 30;
let gradientsMade = 0;

function chart(steps, units, { scale = chartScale(steps, units), lineHeight = 56, title } = {}) {
  if (steps.length < 2) return undefined; // One hour needs no chart, since the head shows it.
  const readout = html("p", { class: "readout", "aria-hidden": true });
  const plot = html("div", {
    class: "plot",
    tabindex: 0,
    role: "slider",
    "aria-label": joinedText([title, label("chart")], ": "),
    "aria-valuemin": 0,
    "aria-valuemax": steps.length - 1,
    onkeydown: moveByKey,
    onpointerdown: moveByPointer,
    onpointermove: moveByPointer,
  });
  let drawn;
  let chosen = 0;

  function choose(index) {
    chosen = Math.max(0, Math.min(steps.length - 1, index));
    const [when, what] = stepText(steps[chosen], units);
    withChildren(readout, html("b", {}, when), " ", what);
    plot.setAttribute("aria-valuenow", chosen);
    plot.setAttribute("aria-valuetext", `${when}: ${what}`);
    drawn?.moveCursor(chosen);
  }

  function moveByKey(event) {
    const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };
    const leaps = { PageDown: -24, PageUp: 24, Home: -Infinity, End: Infinity };
    const distance = moves[event.key] ?? leaps[event.key];
    if (!distance) return;
    event.preventDefault();
    choose(chosen + distance);
  }

  function moveByPointer(event) {
    const x = event.clientX - plot.getBoundingClientRect().left;
    choose(drawn.columns.findLastIndex((column) => column.left <= x));
  }

  // Drawn at its real width, so that text keeps its size and labels thin out when it is narrow.
  new ResizeObserver(() => {
    const width = plot.clientWidth;
    if (!width || width === drawn?.width) return;
    drawn = drawing(steps, units, scale, width, lineHeight);
    requestAnimationFrame(() => withChildren(plot, drawn.picture));
    choose(chosen);
  }).observe(plot);
  choose(0);
  return html("div", { class: "chart" }, readout, plot);
}

function stepText(step, units) {
  const when =
    step.hours > 1 ? timesText(step.time, step.endTime) : clockText(step.time, DAY_AND_TIME);
  const what = joinedText([
    isKnown(step.temperature) && `${number(step.temperature, 1)}${units.temperature}`,
    conditionName(step.code),
    measure(step.precipitation, units.precipitation),
    step.chance > 0 && label("chance", { percent: percent(step.chance) }),
  ]);
  return [when, what || label("no_data")];
}

/** Draw the chart. From the top: times, icons, the temperature's line, and bars of rain. */
function drawing(steps, units, scale, width, lineHeight) {
  const placed = chartColumns(steps, width);
  const hasIcons = hourTicks(placed)?.some((column) => iconId(column.code));
  const lineTop = hasIcons ? 74 : 42;
  const floor = lineTop + lineHeight + 22 + BAR_HEIGHT;
  const yOf = (value) => lineTop + (lineHeight * (scale.high - value)) / (scale.high - scale.low);
  const columns = placed.map((column) => ({
    ...column,
    y: isKnown(column.temperature) ? yOf(column.temperature) : undefined,
  }));
  const ticks = hourTicks(columns);
  const rule = svg("line", { class: "cursor", y2: floor });
  const dot = svg("circle", { class: "cursor-dot", r: 4.5 });
  const picture = svg(
    "svg",
    { width, height: floor + 4, "aria-hidden": true },
    temperatureLine(columns, units, yOf, floor),
    precipitationBars(columns, scale, floor),
    rule,
    dot,
    ticks ? hourLabels(ticks, width) : dayLabels(columns, width, floor),
    wettestLabel(columns, scale, units, width, floor),
  );

  function moveCursor(index) {
    const { x, y } = columns[index];
    filled(rule, { x1: x, x2: x, y1: y ?? lineTop }, []);
    filled(dot, { cx: x, cy: y, visibility: isKnown(y) ? "visible" : "hidden" }, []);
  }

  return { picture, columns, width, moveCursor };
}

/** Draw the temperature's line, which breaks wherever a temperature is missing. */
function temperatureLine(columns, units, yOf, floor) {
  const id = `gradient-${gradientsMade++}`;
  const range = temperatureRange(columns.map((column) => column.temperature));
  const colours = temperatureColours(range, units).reverse();
  const isJoined = (previous, column) =>
    column.followsOn && isKnown(previous.y) && isKnown(column.y);
  const pieces = runsOf(columns, isJoined).filter(([first]) => isKnown(first.y));
  return [
    gradient(id, colours, yOf(range.high), yOf(range.low), () => 1),
    gradient(`${id}-wash`, colours, yOf(range.high), floor, (depth) => 0.32 * (1 - depth)),
    pieces.map((piece) => {
      const path = smoothPath(piece);
      return [
        svg("path", { d: `${path}V${floor}H${piece[0].x}z`, fill: `url(#${id}-wash)` }),
        svg("path", { class: "line", d: path, stroke: `url(#${id})` }),
      ];
    }),
  ];
}

function gradient(id, colours, top, bottom, opacityAt) {
  const stops = colours.map((colour, index) => {
    const offset = index / (colours.length - 1);
    return svg("stop", {
      offset,
      style: `stop-color: ${colour}; stop-opacity: ${opacityAt(offset)}`,
    });
  });
  return svg(
    "linearGradient",
    { id, gradientUnits: "userSpaceOnUse", x2: 0, y1: top, y2: bottom },
    stops,
  );
}

/** Draw the bars of precipitation. A dry step gets a flat mark, and an unknown one nothing. */
function precipitationBars(columns, scale, floor) {
  const known = columns.filter((column) => isKnown(column.precipitation));
  return known.map((column) => {
    const room = column.right - column.left;
    const gap = room > 4 ? Math.min(room / 5, 4) : 0;
    const width = Math.min(room - gap, 44 * column.hours);
    const height = barHeight(column, scale);
    return svg("rect", {
      class: column.precipitation ? "wet" : "dry",
      x: column.left + (room - width) / 2,
      y: floor - height,
      width,
      height,
      rx: gap && Math.min(3, width / 3),
    });
  });
}

function barHeight({ precipitation, hours }, scale) {
  return precipitation ? Math.max(4, (BAR_HEIGHT * precipitation) / hours / scale.wettest) : 2;
}

/** Label the tallest bar with its amount, which gives the other bars their scale. */
function wettestLabel(columns, scale, units, width, floor) {
  const rated = columns.map((column) => ({ ...column, rate: column.precipitation / column.hours }));
  const wettest = extreme(
    rated.filter((column) => column.precipitation),
    "rate",
    1,
  );
  if (!wettest) return undefined;
  const text = measure(wettest.precipitation, units.precipitation);
  const y = floor - barHeight(wettest, scale) - 4;
  return chartText("amount", text, (wettest.left + wettest.right) / 2, y, width);
}

function hourLabels(ticks, width) {
  return ticks.map((tick, index) => {
    const isNewDay = index > 0 && dateOf(tick) !== dateOf(ticks[index - 1]);
    const text = isNewDay ? weekdayText(tick.time) : hourText(tick.time);
    const id = iconId(tick.code, tick.isDay);
    const { x } = tick;
    return [
      chartText(isNewDay ? "day" : "hour", text, x, 12, width),
      id && svg("use", { href: `#${id}`, x: x - 15, y: 19, width: 30, height: 30 }),
      isKnown(tick.y) && chartText("degrees", degrees(tick.temperature), x, tick.y - 10, width),
    ];
  });
}

/** Label each day with its name and high. If days are narrow, label only some of them. */
function dayLabels(columns, width, floor) {
  const days = dayTicks(columns);
  const isRoomy = width / days.length >= 32;
  const named = days.filter((day) => !isRoomy || day.right - day.left >= 24);
  const dayText = (time) => (isRoomy ? weekdayText(time) : clockText(time, DAY_OF_MONTH));
  const groups = isRoomy ? named.map((day) => day.columns) : [columns];
  const highs = groups.map((group) => extreme(group, "temperature", 1)).filter(isKnown);
  const lowest = extreme(columns, "temperature", -1);
  return [
    days
      .slice(1)
      .map(({ left }) => svg("line", { class: "midnight", x1: left, x2: left, y1: 20, y2: floor })),
    spacedOut(named, 28).map((day) =>
      chartText("day", dayText(day.time), day.x, 12, width),
    ),
    spacedOut(highs, 26).map((high) =>
      chartText("degrees", degrees(high.temperature), high.x, high.y - 9, width),
    ),
    lowest && chartText("degrees low", degrees(lowest.temperature), lowest.x, lowest.y + 16, width),
  ];
}

/** Make a label that is centred on `x`, but kept inside the chart. */
function chartText(kind, text, x, y, width) {
  const half = (text.length * CHARACTER_WIDTH) / 2 - 6; // It may reach into the panel's padding.
  return svg("text", { class: kind, x: Math.max(half, Math.min(width - half, x)), y }, text);
}
