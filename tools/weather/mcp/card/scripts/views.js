// The card for each tool's result. `alternativesAt(position, entry)` gives a place's alternatives.

function resultView(result, sent, alternativesAt) {
  const answer = result.structuredContent;
  if (result.isError) return message("warning", label("failed"), textOf(result));
  if (!answer) return message("unknown", label("weather"), textOf(result)); // The host dropped it.
  if (answer.results) return comparisonView(result, sent, alternativesAt);
  return placeView(result, sent, alternativesAt(0, answer));
}

function textOf(result) {
  return joinedText(
    (result.content ?? []).map((block) => block.text),
    "\n\n",
  );
}

function placeView(result, sent, alternatives) {
  const answer = result.structuredContent;
  const { place, current, daily, units, source, warnings } = answer;
  const steps = stepsOf(result, place);
  const fetched = fetchedText(source);
  const head = {
    badges: sourceBadges(source, fetched),
    isAloft: Boolean(Number(sent?.elevation_m)),
  };
  // A time that has passed altogether has no totals.
  const figures = answer.totals ?? daily[0];
  const when = answer.totals ? totalsText(answer, steps) : clockText(daily[0].date, DAY);
  const entries = current ? tilesOfNow(current, units) : tilesAhead(figures, units);
  return [
    current
      ? skyNow(answer, head)
      : skyAhead(place, figures, { when, steps, days: daily, units, ...head }),
    html(
      "div",
      { class: "panels" },
      warningList(warnings),
      alternatives,
      panel("by_hour", chart(steps, units)),
      panel("by_day", dayList(daily, steps, units)),
      tiles([...entries, daily.length === 1 && sunTile(daily[0])]),
      warningsNote(answer),
      credit(source, fetched),
    ),
  ];
}

/** "Mon 4 – Wed 6 Jan · 06:00 – 11:00" if only those hours of each day count. */
function totalsText({ totals }, steps) {
  const runs = runsOf(steps, (previous, step) => previous.end === step.start);
  if (runs.length < 2 || totals.incomplete) return spanText(totals);
  const longest = runs.reduce((one, other) => (other.length > one.length ? other : one));
  const hours = rangeText(
    clockText(longest[0].time, TIME),
    clockText(longest.at(-1).endTime, TIME),
  );
  return joinedText([datesText(runs[0][0].time, runs.at(-1)[0].time), hours]);
}

function panel(title, content) {
  return (
    content &&
    html("section", { class: "panel" }, html("h2", { class: "caption" }, label(title)), content)
  );
}

function comparisonView(result, sent, alternativesAt) {
  const { results, units, source } = result.structuredContent;
  const steps = results.map(({ place }, position) =>
    place ? stepsOf(result, place, position) : [],
  );
  const scale = chartScale(steps.flat(), units);
  const isTrip = listSent(sent?.dates)?.length > 0;
  const fetched = fetchedText(source, { withOffset: true });
  const names = citiesSent(results, sent);
  const places = results.map((entry, position) => {
    if (entry.place)
      return comparedPlace(entry, steps[position], scale, units, alternativesAt(position, entry));
    const name = names?.[position] || label("place_number", { number: position + 1 });
    return html("li", { class: "compared" }, message("warning", String(name), entry.error));
  });
  return html(
    "div",
    { class: "panels" },
    html(
      "header",
      { class: "title" },
      html("h1", {}, label(isTrip ? "trip" : "comparison")),
      html("p", { class: "badges" }, sourceBadges(source, fetched)),
    ),
    html("ol", { class: "comparison" }, places),
    credit(source, fetched),
  );
}

function comparedPlace(entry, steps, scale, units, alternatives) {
  const { place, totals, warnings } = entry;
  const figures = totals ?? entry;
  const when = totals ? totalsText(entry, steps) : datesText(entry.first_date, entry.last_date);
  const badges = entry.stale && staleBadge();
  return html(
    "li",
    { class: "compared" },
    skyAhead(place, figures, { when, steps, units, badges, heading: "h2" }),
    html(
      "div",
      { class: "panels" },
      warningList(warnings),
      chart(steps, units, { scale, lineHeight: 48, title: titleOf(place) }),
      tiles(fallingAndWindTiles(figures, units)),
      warningsNote(entry),
      alternatives,
    ),
  );
}
