// The list of days. Where there are several, each opens to show its own hours and figures.

/** `from` is the first time that the answer tells of. A day that began before it says so. */
function dayList(days, steps, units, from) {
  const range = temperatureRange(days.flatMap((day) => [day.temperature_min, day.temperature_max]));
  const items = days.map((day) => {
    const hasBegun = day.date === from.slice(0, 10) && !isMidnight(from);
    const cells = dayCells(day, range, units, hasBegun && clockText(from, TIME));
    if (days.length === 1) return html("li", {}, html("div", { class: "day-row" }, cells));
    const itsSteps = steps.filter((step) => dateOf(step) === day.date);
    return html(
      "li",
      {},
      html(
        "details",
        { name: "day" },
        html("summary", { class: "day-row" }, cells, sign("chevron")),
        chart(itsSteps, units, { lineHeight: 40, title: clockText(day.date, DAY) }),
        tiles([...tilesAhead(day, units), sunTile(day)], clockText(day.date, DAY)),
      ),
    );
  });
  return html("ol", { class: "days" }, items);
}

function dayCells(day, range, units, from) {
  const { temperature_min: low, temperature_max: high, precipitation_probability: chance } = day;
  const end = (kind, value) =>
    html("span", { class: kind }, forScreenReaders(label(kind)), degrees(value) ?? "–");
  const wetness = [
    day.precipitation > 0 && measure(day.precipitation, units.precipitation),
    (day.precipitation > 0 || chance >= DATA.realChance) && percent(chance),
  ];
  const remark = joinedText([
    from && label("whole_day", { time: from }),
    briefCode(day) && briefText(day),
    day.incomplete && label("incomplete"),
  ]);
  return [
    html(
      "span",
      { class: "date" },
      html("b", {}, weekdayText(day.date)),
      " ",
      clockText(day.date, DATE),
    ),
    icon(iconId(day.condition_code, day.daylight !== "polar_night")),
    html(
      "span",
      { class: "words" },
      conditionName(day.condition_code) ?? day.conditions ?? label("no_data"),
    ),
    html(
      "span",
      { class: "wetness" },
      wetness.filter(isShown).map((text) => html("span", {}, text, " ")),
    ),
    end("low", low),
    html(
      "span",
      { class: "track" },
      isKnown(low) && isKnown(high) && rangeBar({ low, high }, range, units),
    ),
    end("high", high),
    remark && html("span", { class: "partial" }, remark),
  ];
}

function rangeBar(day, all, units) {
  // The 6 pixels are left for the shortest bar, so that it stays inside the track.
  const share = (difference) => `calc((100% - 6px) * ${difference / (all.high - all.low)})`;
  const place = `left: ${share(day.low - all.low)}; right: ${share(all.high - day.high)}`;
  const colours = temperatureColours(day, units).join(", ");
  return html("span", { style: `${place}; background: linear-gradient(90deg, ${colours})` });
}
