// A condition's name, icon and sky.

function conditionName(code) {
  return language.words.conditions[code];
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

function skyClasses(code, isDay) {
  return `sky ${DATA.looks[code]?.sky ?? "plain"}${isDay ? "" : " night"}`;
}

/** Good to about a quarter of an hour, which is enough to choose between a sun and a moon. */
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
