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
  const { place, current, daily = [], units, source, basis } = answer;
  const steps = stepsOf(result, place);
  const fetched = fetchedText(source);
  const hasPassed = !current && !answer.totals;
  const head = {
    badges: [basisBadge(basis, hasPassed), sourceBadges(source, fetched)],
    basis,
    isAloft: Boolean(Number(sent?.elevation_m)),
  };
  // The totals of a time that has passed come with the series, which a host may drop.
  const totals = answer.totals ?? result._meta?.[DATA.seriesKey]?.[0]?.totals;
  const when = current
    ? clockText(current.time, DAY_AND_TIME)
    : totals && totalsText(totals, steps, sent, basis);
  const days = current ? daily : daysAsked(daily, totals, steps, sent);
  const entries = current ? tilesOfNow(current, units) : totals ? tilesAhead(totals, units) : [];
  const hasGaps = [totals, ...daily].some((row) => row?.incomplete);
  // A night is listed under its first day, whose sunrise is not the one that ends it.
  const isOneDay = daily.length === 1 && (current || (totals && lastDayOf(totals) === daily[0].date));
  const hours = chart(steps, units);
  return [
    current
      ? skyNow(answer, { when, ...head })
      : skyAhead(place, totals, { when, steps, days, units, ...head }),
    html(
      "div",
      { class: "panels" },
      warningList(warningsOf(result)),
      alternatives,
      nowcastPanel(answer, result._meta?.[DATA.nowcastKey]),
      !current && !totals && summaryText(answer),
      hours && panel("by_hour", hours, stepsText(steps, { hasGaps })),
      days.length > 0 && panel("by_day", dayList(days, steps, units, current?.time ?? totals.start)),
      tiles([...entries, isOneDay && sunTile(daily[0])], when),
      warningsNote(answer),
      credit(source, fetched),
    ),
  ];
}

/** The call's `time_of_day`, if it leaves some hours out. */
function hoursSent(sent) {
  const asked = String(sent?.time_of_day || "").trim();
  return !WHOLE_DAY.test(asked) && asked;
}

/** Whether the steps have breaks because hours were not asked for, and not for lack of data. */
const skipsHours = (steps, totals) => unbrokenRuns(steps).length > 1 && !totals.incomplete;

/**
 * The days to list. A day's row covers all 24 hours, so it can show rain that the asked hours lack.
 * A question about some hours of each day therefore lists none, and no day is listed whose end was
 * not asked about. The first of several days may have begun, and its row then says so.
 */
function daysAsked(daily, totals, steps, sent) {
  if (!totals || hoursSent(sent) || skipsHours(steps, totals)) return [];
  const days = daily.filter(({ date }) => date < totals.end.slice(0, 10));
  return days.length > 1 || isMidnight(totals.start) ? days : [];
}

/** The time that totals cover. Without steps, only the call says which hours of each day count. */
function totalsText(totals, steps, sent, basis) {
  const { start, end } = totals;
  const hours = hoursSent(sent);
  if (!isForecast(basis)) {
    const isWhole = [start, end].every(isMidnight);
    const times = basis === "history" && (hours || (!isWhole && spanText(totals)));
    return joinedText([datesText(start, lastDayOf(totals), DATE_AND_YEAR), times]);
  }
  if (hoursOf(totals) <= 24) return spanText(totals);
  if (skipsHours(steps, totals)) return stepsText(steps);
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
      const warned = { ...entry, warnings: warningsOf(result, position) };
      return comparedPlace(warned, steps[position], alternatives, { scale, units, sent });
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
    : steps.length
      ? stepsText(steps)
      : joinedText([datesText(entry.first_date, entry.last_date), hoursSent(sent)]);
  const badges = [basisBadge(basis, !totals), entry.stale && staleBadge()];
  return html(
    "li",
    { class: "compared" },
    skyAhead(place, figures, { when, steps, units, badges, basis, heading: "h2" }),
    html(
      "div",
      { class: "panels" },
      warningList(warnings),
      chart(steps, units, { scale, lineHeight: 48, title: titleOf(place) }),
      tiles(fallingAndWindTiles(figures, units), when),
      warningsNote(entry),
      alternatives,
    ),
  );
}
