// The colours and the scale that the chart and the days' bars share.

const COLOURS_BY_CELSIUS = [
  [-15, "#8b7cf6"],
  [-3, "#4c9ff5"],
  [6, "#35c2d6"],
  [13, "#63cf8c"],
  [19, "#f3c73d"],
  [26, "#fa9238"],
  [35, "#ee4f4f"],
];

function temperatureColour(value, units) {
  const celsius = units.temperature === "°F" ? (value - 32) / 1.8 : value;
  const above = COLOURS_BY_CELSIUS.findIndex(([limit]) => limit >= celsius);
  if (above <= 0) return COLOURS_BY_CELSIUS.at(above)[1];
  const [[from, cooler], [to, warmer]] = COLOURS_BY_CELSIUS.slice(above - 1);
  const share = Math.round((100 * (celsius - from)) / (to - from));
  return `color-mix(in oklab, ${cooler}, ${warmer} ${share}%)`;
}

/** Five colours, evenly spaced from `low` to `high`. */
function temperatureColours({ low, high }, units) {
  const shares = [0, 0.25, 0.5, 0.75, 1];
  return shares.map((share) => temperatureColour(low + share * (high - low), units));
}

/** The range of the known values, widened so that a small change does not look like a large one. */
function temperatureRange(values) {
  const LEAST_DEGREES = 4;
  const known = values.filter(isKnown);
  if (!known.length) return { low: 0, high: LEAST_DEGREES };
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const margin = Math.max(0, LEAST_DEGREES - (high - low)) / 2;
  return { low: low - margin, high: high + margin };
}
