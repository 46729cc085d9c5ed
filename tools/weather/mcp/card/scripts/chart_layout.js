// Where a chart's steps and labels go, in pixels.

const CHARACTER_WIDTH = 6.5;
const HOURS_BETWEEN_LABELS = [1, 2, 3, 4, 6];

/** What the charts of several places share, so that they can be compared by eye. */
function chartScale(steps, units) {
  // Bars show a rate, so that a six-hour step does not tower over the hours beside it.
  const rates = steps.map((step) => (step.precipitation ?? 0) / step.hours);
  const moderateRain = units.precipitation === "in" ? 0.1 : 2.5;
  return {
    ...temperatureRange(steps.map((step) => step.temperature)),
    wettest: Math.max(moderateRain, ...rates),
  };
}

/** Each step with its `left`, `right` and `x`. Time that was not asked for shrinks to a gap. */
function chartColumns(steps, width, { margin = 6 } = {}) {
  const gapHours = Math.max(0.5, steps.length / 60);
  let hours = 0;
  const placed = steps.map((step, index) => {
    const followsOn = index > 0 && steps[index - 1].end === step.start;
    const from = hours + (index > 0 && !followsOn ? gapHours : 0);
    hours = from + step.hours;
    return { ...step, from, followsOn };
  });
  const hourWidth = (width - 2 * margin) / hours;
  return placed.map((step) => {
    const left = margin + step.from * hourWidth;
    // A temperature is that of the step's start, so a long step has it over its first hour.
    return {
      ...step,
      hourWidth,
      left,
      right: left + step.hours * hourWidth,
      x: left + hourWidth / 2,
    };
  });
}

/** The columns that get an hour's label, or undefined if there is room only to label days. */
function hourTicks(columns) {
  const longestText = hourText(`2000-01-01T22${columns[0].time.slice(13)}`);
  const room = Math.max(38, longestText.length * CHARACTER_WIDTH + 8);
  const every = HOURS_BETWEEN_LABELS.find((hours) => hours * columns[0].hourWidth >= room);
  if (!every) return undefined;
  const wanted = runsOf(columns, (_, column) => column.followsOn).flatMap((run) => {
    // Up to a day is labelled from its start, and a longer time at the same hours of each day.
    const firstHour = run.length > 25 ? 0 : hourOf(run[0]);
    return run.filter((column) => column.hours > 1 || (hourOf(column) - firstHour) % every === 0);
  });
  return spacedOut(wanted, 0.85 * room);
}

function hourOf(step) {
  return wallClock(step.time).getUTCHours();
}

function hourText(time) {
  return clockText(time, time.slice(14, 16) === "00" ? HOUR : TIME);
}

/** Each day's `columns`, with their middle as `x`. */
function dayTicks(columns) {
  return runsOf(columns, (previous, column) => dateOf(previous) === dateOf(column)).map((day) => {
    const [left, right] = [day[0].left, day.at(-1).right];
    return { columns: day, time: day[0].time, left, right, x: (left + right) / 2 };
  });
}

/** Leaves out each item that is too close to the last one kept. */
function spacedOut(items, distance) {
  const kept = [];
  for (const item of items) if (!kept.length || item.x - kept.at(-1).x >= distance) kept.push(item);
  return kept;
}

/** The column with the highest (1) or lowest (-1) known value of a field. */
function extreme(columns, field, direction) {
  const known = columns.filter((column) => isKnown(column[field]));
  return known.sort((one, other) => direction * (other[field] - one[field]))[0];
}

/** A smooth path through points. It is level at each peak, so it never shows a false extreme. */
function smoothPath(points) {
  const slope = (from, to) => (to.y - from.y) / (to.x - from.x);
  const slopes = points.map((point, index) => {
    if (index === 0 || index === points.length - 1) return 0;
    const [before, after] = [slope(points[index - 1], point), slope(point, points[index + 1])];
    return before * after > 0 ? (2 * before * after) / (before + after) : 0;
  });
  const curves = points.slice(1).map((to, index) => {
    const from = points[index];
    const third = (to.x - from.x) / 3;
    const leaving = `${from.x + third},${from.y + slopes[index] * third}`;
    const arriving = `${to.x - third},${to.y - slopes[index + 1] * third}`;
    return `C${leaving} ${arriving} ${to.x},${to.y}`;
  });
  return `M${points[0].x},${points[0].y}h0${curves.join("")}`;
}
