// The result of check_weather_limits: a grid with a row for each site and a column for each hour.

// Each status, in the order in which its sites are listed, with its sign.
const STATUS_SIGNS = { breached: "cross", unknown: "unknown", within: "check" };
const STATUS_OF_LETTER = { b: "breached", u: "unknown", w: "within" };
const SITES_PER_AXIS = 9; // A host's frame does not scroll, so the axis is repeated and not sticky.
const MAX_SEPARATE_CELLS = 48;
const MAX_SPANS_READ_OUT = 6;
const LIMIT_NAMES = [
  ...["min_temperature", "max_temperature", "min_wind_speed", "max_wind_speed", "max_wind_gusts"],
  ...["max_precipitation", "max_precipitation_probability", "max_snowfall", "max_cloud_cover"],
  ...["max_humidity", "max_uv_index"],
];

function gridView(result, sent) {
  const answer = result.structuredContent;
  const { summary, units, source } = answer;
  const sites = sitesOf(result, sent);
  const hours = sharedHours(sites);
  const fetched = fetchedText(source, { withOffset: sites.length > 1 });
  return html(
    "div",
    { class: "panels" },
    html(
      "header",
      { class: "title" },
      html("h1", {}, label("limits")),
      html("p", { class: "badges" }, sourceBadges(source, fetched)),
      html("p", { class: "asked" }, checkedTime(sites)),
      html("p", { class: "asked" }, limitsText(sent, units)),
    ),
    warningList(sharedWarnings(sites)),
    hours.length > 0 && gridLegend(),
    Object.keys(STATUS_SIGNS).map((status) => statusPanel(status, sites, hours, answer)),
    // The summary is the only part of the answer that says this whether or not a limit is broken.
    summary.includes(" at 10 m,") &&
      html("p", { class: "note" }, sign("wind"), label("wind_height")),
    sharedWarningNotes(sites),
    // Without the hours, nothing else says which time was checked.
    html(
      "details",
      { class: "in-words", open: hours.length === 0 },
      html("summary", {}, label("in_words")),
      summaryText(answer),
    ),
    credit(source, fetched),
  );
}

/** Each result, with a `name` to show and its `steps`, each of which has its own `status`. */
function sitesOf(result, sent) {
  const { results } = result.structuredContent;
  const typed = citiesSent(results, sent);
  const titles = results.map(({ place }, position) =>
    place
      ? titleOf(place)
      : String(typed?.[position] || label("place_number", { number: position + 1 })),
  );
  return results.map((checked, position) => {
    const entry = { ...checked, warnings: warningsOf(result, position) };
    const [title, row] = [titles[position], result._meta?.[DATA.gridKey]?.[position]];
    const isShared = entry.place && titles.indexOf(title) !== titles.lastIndexOf(title);
    const steps = timesOfRuns(row?.runs ?? [], entry.place).map((step, index) => ({
      ...step,
      status: STATUS_OF_LETTER[row.states[index]] ?? "unknown",
    }));
    const name = isShared ? `${title} (${whereItIs(entry.place)})` : title;
    return { ...entry, title, name, steps };
  });
}

/** The start of the hour on the wall clock that holds a wall-clock time, in milliseconds. */
const clockHour = (time) => Math.floor(time / HOUR_MS) * HOUR_MS;

/**
 * The grid's columns: each hour that any site has, on that site's own clock. So 09:00 in Tokyo is
 * above 09:00 in Rome. A step that begins at half past lies across two columns.
 */
function sharedHours(sites) {
  const starts = sites
    .flatMap(({ steps }) => steps)
    .flatMap(({ time, endTime }) => [Date.parse(time), Date.parse(endTime) - 1].map(clockHour));
  return [...new Set(starts)]
    .sort((one, other) => one - other)
    .map((start) => ({
      start,
      end: start + HOUR_MS,
      hours: 1,
      time: new Date(start).toISOString(),
    }));
}

/** The hours that were checked, or only the days if the sites have different hours. */
function checkedTime(sites) {
  const checked = sites.map(({ steps }) => steps).filter((steps) => steps.length);
  const texts = new Set(checked.map((steps) => stepsText(steps)));
  const dates = checked.flat().map(dateOf).sort();
  return texts.size > 1 ? datesText(dates[0], dates.at(-1)) : [...texts][0];
}

/** The limits of the call, which the answer has only in its summary. */
function limitsText(sent, units) {
  const given = LIMIT_NAMES.filter((limit) => isShown(sent?.[limit]) && isFinite(sent[limit]));
  const isOn = (name) => /^(true|yes|on|1)$/i.test(sent?.[name]) && label(name);
  const limits = joinedText([
    ...given.map((limit) => {
      const value = limitAmount(limit, Number(sent[limit]), units);
      return [limitTitle(limit), isLower(limit) ? "≥" : "≤", value].join("\u00a0");
    }),
    isOn("no_thunderstorm"),
    isOn("daylight_only"),
  ]);
  return limits && label("limits_asked", { limits });
}

const isLower = (limit) => limit.startsWith("min_");
const variableOf = (limit) => limit.replace(/^[a-z]+_/, "");

function limitTitle(limit) {
  return label(limit.endsWith("wind_speed") ? "wind" : variableOf(limit)) ?? limit;
}

function limitAmount(limit, value, units) {
  const variable = variableOf(limit);
  if (variable === "uv_index") return number(value, 2);
  const unit = units[variable === "wind_gusts" ? "wind_speed" : variable] ?? "%";
  return measure(value, isAmount(limit) ? `${unit}/h` : unit, 3);
}

const isAmount = (limit) => ["precipitation", "snowfall"].includes(variableOf(limit));

// The grid

function gridLegend() {
  const items = Object.keys(STATUS_SIGNS).map((status) =>
    html("li", {}, html("span", { class: "cells" }, html("i", { class: status })), label(status)),
  );
  return html("ul", { class: "legend", "aria-hidden": true }, items);
}

function statusPanel(status, sites, hours, answer) {
  const own = sites.filter((site) => site.status === status);
  if (!own.length) return undefined;
  const hasHours = own.some(({ steps }) => steps.length);
  const perAxis = Math.ceil(own.length / Math.ceil(own.length / SITES_PER_AXIS));
  const rows = own.map((site, index) =>
    html(
      "li",
      { class: "site" },
      hasHours && index % perAxis === 0 && hourAxis(hours),
      siteName(site),
      hasHours && siteCells(site, hours),
      breachList(site, answer),
      site.error && html("p", { class: "why", lang: "en" }, site.error),
    ),
  );
  const count = sites.length > 1 && `${number(own.length)}/${number(sites.length)}`;
  return html(
    "section",
    { class: `panel sites ${status}` },
    html("h2", {}, sign(STATUS_SIGNS[status]), joinedText([label(status), count])),
    html("ul", {}, rows),
  );
}

function siteName({ title, place, status, warnings }) {
  return html(
    "header",
    {},
    html(
      "h3",
      {},
      sign(STATUS_SIGNS[status]),
      html("bdi", {}, title),
      forScreenReaders(`: ${label(status)}`),
    ),
    place && html("p", {}, whereItIs(place)),
    warnings?.length > 0 && html("p", { class: "warned" }, sign("warning"), label("warned")),
  );
}

/** The columns of `chartColumns`, which fill the whole of `width`. */
function gridColumns(hours, width) {
  return chartColumns(hours, width, { margin: 0 });
}

function siteCells({ steps }, hours) {
  const columns = gridColumns(hours, 100);
  const byStart = new Map(columns.map((column) => [column.start, column]));
  const cell = (run) => {
    const time = Date.parse(run[0].time);
    const { left, start, hourWidth } = byStart.get(clockHour(time));
    const from = left + ((time - start) / HOUR_MS) * hourWidth;
    const style = `--left: ${from}%; --width: ${run.length * hourWidth}%`;
    return html("i", { class: run[0].status, style });
  };
  const isSameRun = (one, next) => one.status === next.status && one.endTime === next.time;
  const areSeparate = hours.length <= MAX_SEPARATE_CELLS;
  const cells = runsOf(steps, (one, next) => !areSeparate && isSameRun(one, next)).map(cell);
  const midnights = dayTicks(columns)
    .slice(1)
    .map(({ left }) => html("span", { style: `left: ${left}%` }));
  const said = cellsText(runsOf(steps, isSameRun)) || label("no_data");
  return html(
    "div",
    { class: `cells${areSeparate ? " separate" : ""}`, role: "img", "aria-label": said },
    midnights,
    steps.length ? cells : html("i", { class: "unknown" }),
  );
}

/** A row in words, for a screen reader: each status with its times. */
function cellsText(runs) {
  const parts = Object.keys(STATUS_SIGNS).map((status) => {
    const own = runs.filter((run) => run[0].status === status);
    const spans = own
      .slice(0, MAX_SPANS_READ_OUT)
      .map((run) => timesText(run[0].time, run.at(-1).endTime));
    const more = own.length > spans.length && label("more", { number: own.length - spans.length });
    return own.length > 0 && `${label(status)}: ${joinedText([...spans, more], "; ")}.`;
  });
  return joinedText(parts, " ");
}

/** The days and hours above the cells. Its labels are chosen again whenever its width changes. */
function hourAxis(hours) {
  const axis = html("div", { class: "axis", "aria-hidden": true });
  new ResizeObserver(() => {
    const labels = axis.clientWidth > 0 && axisLabels(hours, axis.clientWidth);
    requestAnimationFrame(() => withChildren(axis, labels));
  }).observe(axis);
  return axis;
}

function axisLabels(hours, width) {
  const columns = gridColumns(hours, width);
  // A Chinese or Japanese character is about twice as wide as a Latin one.
  const widthOf = (text) => text.replace(/[\u3000-\u9fff]/g, "..").length * CHARACTER_WIDTH;
  const tick = (tag, left, end, ...texts) => {
    const text = texts.find((each) => widthOf(each) <= end - left);
    return text && html(tag, { style: `left: ${(100 * left) / width}%` }, text);
  };
  const allDays = dayTicks(columns);
  const isCrowded = width / allDays.length < 3.2 * CHARACTER_WIDTH;
  const days = allDays
    .filter((_, index) => !isCrowded || index % 2 === 0)
    .map(({ time, left }, index, all) => {
      const date = number(wallClock(time).getUTCDate());
      const texts = [clockText(time, DAY), `${weekdayText(time)} ${date}`, date];
      return tick("b", left, (all[index + 1]?.left ?? width) - 4, ...texts);
    });
  // Each run of hours is labelled by itself, so that every run has a label at its start.
  const ticks = runsOf(columns, (_, column) => column.followsOn)
    .flatMap((run) =>
      (hourTicks(run) ?? []).map(({ time, left }) =>
        tick("span", left, run.at(-1).right, hourText(time)),
      ),
    )
    .filter(isShown);
  return [html("p", {}, days), ticks.length > 0 && html("p", {}, ticks)];
}

// Breaches and warnings

/** The worst breach of each limit. The others are behind a disclosure, unless there are few. */
function breachList({ breaches = [], status }, { summary, units }) {
  if (!breaches.length) return undefined;
  const worst = new Map();
  for (const breach of breaches) {
    const past = breach.peak - worst.get(breach.limit)?.peak;
    const isWorse = isLower(breach.limit) ? past < 0 : past > 0;
    if (isWorse || !worst.has(breach.limit)) worst.set(breach.limit, breach);
  }
  const others = breaches.filter((breach) => worst.get(breach.limit) !== breach);
  const list = (some) =>
    html(
      "ul",
      {},
      some.map((breach) => breachItem(breach, units)),
    );
  // Only the summary says that the rows were cut short, and at how many.
  const mayBeCut = breaches.length >= summary.match(/ at most (\d+) breaches /)?.[1];
  return html(
    "div",
    { class: "breaches" },
    status !== "breached" && html("p", { class: "badges" }, staleBadge()),
    list(others.length > 1 ? [...worst.values()] : breaches),
    others.length > 1 &&
      html(
        "details",
        {},
        html("summary", {}, label("more", { number: others.length })),
        list(others),
      ),
    mayBeCut && html("p", {}, label("breaches_cut")),
  );
}

function breachItem({ limit, start, end, peak }, units) {
  const what = limitTitle(limit);
  const isTrace = isAmount(limit) && peak === 0; // It broke a limit of 0, but rounds to 0.
  const value = isKnown(peak) ? limitAmount(limit, peak, units) : undefined;
  const name = isTrace ? "trace" : isLower(limit) ? "down_to" : "up_to";
  const text = label(name, { what, value }) ?? what;
  return html("li", {}, html("b", {}, text), " ", html("span", {}, spanText({ start, end })));
}

/** The names of some sites, or "All places". It is undefined for a site that was checked alone. */
function namesText(some, sites) {
  if (sites.length === 1) return undefined;
  if (some.length === sites.length) return label("all_places");
  return some.map(({ name }) => name).join(", ");
}

/** Each warning once, the worst first, with the sites that it is for after its area. */
function sharedWarnings(sites) {
  const sitesByWarning = new Map();
  for (const site of sites) {
    for (const key of new Set(site.warnings?.map((warning) => JSON.stringify(warning)))) {
      sitesByWarning.set(key, [...(sitesByWarning.get(key) ?? []), site]);
    }
  }
  const rank = ({ level, severity }) =>
    ["yellow", "orange", "red"].indexOf(level ?? LEVEL_OF_SEVERITY[severity]);
  return [...sitesByWarning]
    .map(([key, some]) => {
      const warning = JSON.parse(key);
      return { ...warning, area: joinedText([warning.area, namesText(some, sites)]) };
    })
    .sort((one, other) => rank(other) - rank(one));
}

function sharedWarningNotes(sites) {
  if (sites.length === 1) return warningsNote(sites[0]);
  const note = (mark, name, some) =>
    some.length > 0 &&
    html("p", { class: "note" }, sign(mark), label(name, { places: namesText(some, sites) }));
  return [
    note(
      "unknown",
      "warnings_unknown_at",
      sites.filter(({ warnings }) => !warnings),
    ),
    note(
      "check",
      "no_warnings_at",
      sites.filter(({ warnings }) => warnings?.length === 0),
    ),
  ];
}
