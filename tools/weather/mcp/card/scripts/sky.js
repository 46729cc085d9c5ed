// The coloured head of a place: its name, the time, the temperature and the conditions.

function skyNow({ place, current, daily: [today] = [], units }, head) {
  const range = joinedText([
    named("high", today?.temperature_max),
    named("low", today?.temperature_min),
  ]);
  return sky(place, {
    ...head,
    code: current.condition_code,
    isDay: current.is_day,
    figure: bigTemperature(current.temperature, units),
    condition: conditionName(current.condition_code) ?? current.conditions,
    detail: range && label("all_today", { range }),
  });
}

/** The head for an interval. `figures` is its totals, if they are known. */
function skyAhead(place, figures, { when, steps, days = [], units, basis, ...head }) {
  if (!figures) return sky(place, { ...head, when, isDay: true });
  const { temperature_max: high, temperature_min: low, condition_code: code } = figures;
  const isRange = isKnown(low) && degrees(low) !== degrees(high);
  // A typical count is a fraction, which for a few days says more as their share.
  const wetDays =
    basis === "typical" && hoursOf(figures) < 7 * 24
      ? percent((100 * figures.wet_days) / Math.round(hoursOf(figures) / 24))
      : number(figures.wet_days);
  return sky(place, {
    ...head,
    when,
    code,
    isDay: hasDaylight(place, figures, steps),
    // A long time has a count of wet days, as no one condition describes it.
    picture: isKnown(figures.wet_days) && iconOfDays(days, steps),
    figure: [
      bigTemperature(high, units),
      isRange && html("span", { class: "high" }, label("high")),
      isRange && html("span", { class: "low" }, named("low", low)),
    ],
    condition:
      conditionName(code) ??
      figures.conditions ??
      label("wet_days", { number: wetDays }),
    detail: joinedText([
      isWetAtTimes(figures, steps, days) && label("at_times"),
      briefText(figures),
    ]),
    badges: [head.badges, figures.incomplete && badge("unknown", label("incomplete"))],
  });
}

function hasDaylight(place, figures, steps) {
  if (steps.length) return steps.some((step) => step.isDay);
  if (!(hoursOf(figures) < 24)) return true;
  const hours = Array.from({ length: Math.ceil(hoursOf(figures)) }, (_, hour) => hour + 0.5);
  return hours.some((hour) => isSunUp(place, Date.parse(figures.start) + hour * HOUR_MS));
}

/** A time is named after what falls in it, even if most of its hours are dry. */
function isWetAtTimes(figures, steps, days) {
  if (!isWet(figures.condition_code)) return false;
  const wet = steps.filter((step) => step.precipitation > 0 || isWet(step.code));
  if (steps.length) return wet.length < steps.length / 2;
  return days.length ? days.some((day) => !isWet(day.condition_code)) : hoursOf(figures) > 24;
}

function sky(place, { when, code, isDay, figure, condition, detail, badges, ...rest }) {
  const { heading = "h1", picture, isAloft } = rest;
  return html(
    "header",
    { class: skyClasses(code, isDay) },
    html(heading, { class: "name", tabindex: -1, dir: "auto" }, titleOf(place)),
    html("p", { class: "where" }, whereItIs(place, isAloft)),
    html("p", { class: "when" }, when),
    figure && html("p", { class: "figure" }, figure),
    figure && (picture || icon(iconId(code, isDay))),
    html(
      "p",
      { class: "condition" },
      html("b", {}, condition),
      " ",
      detail && html("span", {}, detail),
    ),
    html("p", { class: "badges" }, badges),
  );
}

/** The caller's own name for a place, if it has one. */
function titleOf(place) {
  return place.saved_as === "home" ? label("home") : (place.saved_as ?? place.name);
}

/** `isAloft` says that the call named a height, which the temperatures are for. */
function whereItIs(place, isAloft) {
  const region = place.region !== place.name && place.region;
  const town = titleOf(place) !== place.name && place.name;
  const mayBeHigh = isAloft || place.kind === "mountain" || place.saved_as;
  const height = mayBeHigh && measure(place.elevation_m, "m");
  return joinedText([joinedText([town, region, countryName(place)], ", "), height]);
}

function bigTemperature(value, units) {
  if (!isKnown(value)) return html("span", { class: "low" }, label("no_data"));
  return [
    html("span", { class: "big" }, number(value)),
    html("span", { class: "unit" }, units.temperature),
  ];
}

function named(name, temperature) {
  return isKnown(temperature) && `${label(name)} ${degrees(temperature)}`;
}
