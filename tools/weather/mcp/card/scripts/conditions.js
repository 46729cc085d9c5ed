// A condition's name, icon and sky.

function conditionName(code) {
  return language.words.conditions[code];
}

function isWet(code) {
  return ["rain", "snow", "storm"].includes(DATA.looks[code]?.sky);
}

/** The code of the short spell in a row's conditions, as in "Clear, with fog for an hour". */
function briefCode({ conditions }) {
  const brief = conditions?.match(/^.+?, with (.+) for /)?.[1];
  return brief && DATA.codesByWording[brief[0].toUpperCase() + brief.slice(1)];
}

/** Name what a row's main condition leaves out: a short hazard, or a little precipitation. */
function briefText(row) {
  const isUnnamed = row.precipitation > 0 && row.condition_code && !isWet(row.condition_code);
  const condition = conditionName(briefCode(row)) ?? (isUnnamed ? label("precipitation") : null);
  return label("briefly", { condition });
}

/** The id of the condition's symbol, or undefined for a condition that is not known. */
function iconId(code, isDay = true) {
  if (!DATA.looks[code]) return undefined;
  const id = `icon-${DATA.looks[code].icon}`;
  return !isDay && document.getElementById(`${id}-night`) ? `${id}-night` : id;
}

function icon(id) {
  return svg("svg", { class: "icon", "aria-hidden": true }, id && svg("use", { href: `#${id}` }));
}

/** An icon for days that no one condition describes: the usual dry sky, behind the wet one. */
function iconOfDays(days, steps) {
  // What the first day is named after may have fallen before the hours that the steps cover.
  const isOver = (day) =>
    isWet(day.condition_code) &&
    steps.every((step) => dateOf(step) !== day.date || step.precipitation === 0);
  const codes = days
    .slice(days.length && isOver(days[0]) ? 1 : 0)
    .map((day) => day.condition_code)
    .filter((code) => DATA.looks[code]);
  const dry = commonest(codes.filter((code) => !isWet(code)));
  const wet = commonest(codes.filter(isWet));
  if (!dry || !wet) return icon(iconId(dry ?? wet) ?? "icon-many-days");
  const behind = DATA.looks[dry].sky === "clear" ? "icon-clear" : "icon-overcast";
  return withChildren(
    icon(),
    svg("use", { href: `#${behind}`, x: "32%", width: "68%", height: "68%" }),
    svg("use", { href: `#${iconId(wet)}`, y: "16%", width: "84%", height: "84%" }),
  );
}

function commonest(values) {
  const count = (value) => values.filter((other) => other === value).length;
  return [...values].sort((one, other) => count(other) - count(one))[0];
}

function skyClasses(code, isDay) {
  return `sky ${DATA.looks[code]?.sky ?? "plain"}${isDay ? "" : " night"}`;
}

/** Whether the sun is up, to about a quarter of an hour. It only chooses between sun and moon. */
function isSunUp({ latitude, longitude }, instant) {
  const radians = Math.PI / 180;
  const days = instant / 86_400_000;
  const sinceSolstice = (days + 10) / 365.2422; // In years, from that of December 1969.
  const declination = -23.44 * radians * Math.cos(2 * Math.PI * sinceSolstice);
  const hourAngle = ((days % 1) * 360 - 180 + longitude) * radians;
  const height =
    Math.sin(latitude * radians) * Math.sin(declination) +
    Math.cos(latitude * radians) * Math.cos(declination) * Math.cos(hourAngle);
  return height > Math.sin(-0.83 * radians);
}
