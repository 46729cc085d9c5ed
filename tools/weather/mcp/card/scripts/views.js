// The card for each tool's result. `alternativesAt(position, entry)` gives a place's alternatives.

// The values of `time_of_day` that leave no hour out. Proxies send "null" for an unused argument.
const WHOLE_DAY = /^(all|null|none|undefined)$/i;

function resultView(result, sent, alternativesAt) {
  const answer = result.structuredContent;
  if (result.isError) return message("warning", label("failed"), textOf(result));
  if (!answer) return message("unknown", label("weather"), textOf(result)); // The host dropped it.
  if (answer.results?.[0]?.status) return gridView(result, sent);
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
  const { place, current, totals, daily = [], units, source, warnings, basis } = answer;
  const steps = stepsOf(result, place);
  const fetched = fetchedText(source);
  const head = {
    badges: [basisBadge(basis), sourceBadges(source, fetched)],
    basis,
    isAloft: Boolean(Number(sent?.elevation_m)),
  };
  // A time that has passed altogether has no totals, and an answer of summary detail has no days.
  const figures = totals ?? daily[0];
  const when = totals ? totalsText(totals, steps, sent, basis) : clockText(daily[0]?.date, DAY);
  const entries = current ? tilesOfNow(current, units) : tilesAhead(figures ?? {}, units);
  const hasGaps = [totals, ...daily].some((row) => row?.incomplete);
  const hours = chart(steps, units);
  return [
    current
      ? skyNow(answer, head)
      : skyAhead(place, figures, { when, steps: totals ? steps : [], days: daily, units, ...head }),
    html(
      "div",
      { class: "panels" },
      warningList(warnings),
      alternatives,
      nowcastPanel(answer, result._meta?.[DATA.nowcastKey]),
      !current && !figures && summaryText(answer),
      hours && panel("by_hour", hours, stepsText(steps, { hasGaps })),
      daily.length > 0 && panel("by_day", dayList(daily, steps, units)),
      tiles([...entries, daily.length === 1 && sunTile(daily[0])]),
      warningsNote(answer),
      credit(source, fetched),
    ),
  ];
}

/** The time that totals cover. Without steps, only the call says which hours of each day count. */
function totalsText(totals, steps, sent, basis) {
  const { start, end } = totals;
  const asked = String(sent?.time_of_day || "").trim();
  const hours = !WHOLE_DAY.test(asked) && asked;
  if (!isForecast(basis)) {
    const lastDay = new Date(wallClock(end) - 1).toISOString();
    const isWhole = [start, end].every((time) => time.slice(11, 16) === "00:00");
    const times = basis === "history" && (hours || (!isWhole && spanText(totals)));
    return joinedText([datesText(start, lastDay, DATE_AND_YEAR), times]);
  }
  if (hoursOf(totals) <= 24) return spanText(totals);
  if (stretchesOf(steps).length > 1 && !totals.incomplete) return stepsText(steps);
  return joinedText([spanText(totals), hours]);
}

function panel(title, content, covered) {
  const heading = html("h2", { class: "caption" }, label(title));
  const header = html("header", {}, heading, covered && html("p", { class: "covered" }, covered));
  return html("section", { class: "panel" }, header, content);
}

/** The server's own words, in English, for an answer that has no figures to draw. */
function summaryText({ summary }) {
  return html("p", { class: "panel", lang: "en" }, summary);
}

function comparisonView(result, sent, alternativesAt) {
  const { results, units, source } = result.structuredContent;
  const steps = results.map(({ place }, position) =>
    place ? stepsOf(result, place, position) : [],
  );
  const scale = chartScale(steps.flat(), units);
  const isTrip =
    listSent(sent?.dates)?.length > 0 &&
    new Set(results.map(({ place }) => place?.id)).size > 1 &&
    results.every(({ basis }) => basis !== "history");
  const fetched = fetchedText(source, { withOffset: true });
  const names = citiesSent(results, sent);
  const places = results.map((entry, position) => {
    if (entry.place) {
      const alternatives = alternativesAt(position, entry);
      return comparedPlace(entry, steps[position], alternatives, { scale, units, sent });
    }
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

function comparedPlace(entry, steps, alternatives, { scale, units, sent }) {
  const { place, totals, warnings, basis } = entry;
  const figures = totals ?? entry; // A time that has passed has figures, but no totals.
  const when = totals
    ? totalsText(totals, steps, sent, basis)
    : datesText(entry.first_date, entry.last_date);
  const badges = [basisBadge(basis), entry.stale && staleBadge()];
  return html(
    "li",
    { class: "compared" },
    skyAhead(place, figures, { when, steps, units, badges, basis, heading: "h2" }),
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
