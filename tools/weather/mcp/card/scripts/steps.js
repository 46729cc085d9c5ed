// A chart's steps, from an answer's hourly rows or else from the series in the result's `_meta`.
// A step has `time` and `endTime` on the place's clock, `start` and `end` as instants, `hours`,
// `isDay`, and where they are known `temperature`, `precipitation`, `chance` and `code`.

const HOUR_MS = 3_600_000;

/** The steps of one place. `position` is that place's number in a comparison. */
function stepsOf(result, place, position = 0) {
  const rows = result.structuredContent.hourly;
  if (rows) return rows.map((row) => stepOfRow(row, place));
  const series = result._meta?.[DATA.seriesKey]?.[position];
  return series ? stepsOfSeries(series, place) : [];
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

function stepsOfSeries(series, place) {
  const times = series.runs.flatMap(({ start, minutes, steps }) =>
    Array.from({ length: steps }, (_, index) => stepTimes(start, index, minutes / 60, place)),
  );
  return times.map((when, index) => ({
    ...when,
    temperature: series.temperature[index],
    precipitation: series.precipitation[index],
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

/** Splits items into runs, with a new run wherever `continues(previous, item)` is false. */
function runsOf(items, continues) {
  const runs = [];
  items.forEach((item, index) => {
    if (index && continues(items[index - 1], item)) runs.at(-1).push(item);
    else runs.push([item]);
  });
  return runs;
}
