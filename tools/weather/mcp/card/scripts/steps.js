// A chart's steps, from the series in a result's `_meta`, or else from the answer's hourly rows.
// A step has `time` and `endTime` on the place's clock, `start` and `end` as instants, `hours`,
// `isDay`, and where they are known `temperature`, `precipitation`, `chance` and `code`.

const HOUR_MS = 3_600_000;

/**
 * The steps of one place. `position` is that place's number in a comparison.
 * There is a series only where the rows would give fewer hours, but a host may drop it.
 */
function stepsOf(result, place, position = 0) {
  const series = result._meta?.[DATA.seriesKey]?.[position];
  if (series) return stepsOfSeries(series, place);
  return (result.structuredContent.hourly ?? []).map((row) => stepOfRow(row, place));
}

function stepOfRow(row, place) {
  return {
    ...stepTimes(row.time, 0, row.period_hours ?? 1, place),
    temperature: row.temperature,
    precipitation: row.precipitation,
    chance: row.precipitation_probability,
    code: DATA.codesByWording[row.conditions],
  };
}

function timesOfRuns(runs, place) {
  return runs.flatMap(({ start, minutes, steps }) =>
    Array.from({ length: steps }, (_, index) => stepTimes(start, index, minutes / 60, place)),
  );
}

function stepsOfSeries(series, place) {
  return timesOfRuns(series.runs, place).map((when, index) => ({
    ...when,
    temperature: series.temperature[index],
    precipitation: series.precipitation[index],
    chance: series.precipitation_probability?.[index],
    code: series.condition_code?.[index],
  }));
}

/** The times of step `index` of a run that begins at the ISO time `first`. */
function stepTimes(first, index, hours, place) {
  const length = hours * HOUR_MS;
  const start = Date.parse(first) + index * length;
  const onClock = (steps) => new Date(+wallClock(first) + steps * length).toISOString();
  return {
    time: onClock(index),
    endTime: onClock(index + 1),
    start,
    end: start + length,
    hours,
    isDay: isSunUp(place, start + length / 2),
  };
}

const dateOf = (step) => step.time.slice(0, 10);

const unbrokenRuns = (steps) => runsOf(steps, (previous, step) => previous.end === step.start);

/** The time that steps cover: "Mon 4 – Wed 6 Jan · 06:00 – 11:00" for those hours of each day. */
function stepsText(steps, { hasGaps = false } = {}) {
  const runs = unbrokenRuns(steps);
  if (runs.length < 2 || hasGaps)
    return spanText({ start: steps[0].time, end: steps.at(-1).endTime });
  const longest = runs.reduce((one, other) => (other.length > one.length ? other : one));
  const hours = rangeText(
    clockText(longest[0].time, TIME),
    clockText(longest.at(-1).endTime, TIME),
  );
  return joinedText([datesText(runs[0][0].time, runs.at(-1)[0].time), hours]);
}

/** The length of a row of totals, from its first hour to its last. It is NaN for another row. */
function hoursOf({ start, end }) {
  return (Date.parse(end) - Date.parse(start)) / HOUR_MS;
}

/** Splits items into runs, with a new run wherever `continues(previous, item)` is false. */
function runsOf(items, continues) {
  const runs = [];
  items.forEach((item, index) => {
    if (index && continues(items[index - 1], item)) runs.at(-1).push(item);
    else runs.push([item]);
  });
  return runs;
}
