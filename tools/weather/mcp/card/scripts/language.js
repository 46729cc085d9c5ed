// Words, numbers and times in the host's locale. A value that is not known gives undefined.

const language = { locale: "en", words: DATA.translations.en };

function setLocale(tag) {
  let locale = new Intl.Locale("en");
  try {
    locale = new Intl.Locale(tag.replaceAll("_", "-"));
  } catch {
    // A tag that cannot be read leaves English.
  }
  language.locale = locale.toString();
  language.words = DATA.translations[locale.language] ?? DATA.translations.en;
  document.documentElement.lang = language.words.tag;
  document.title = label("weather");
}

/** `label("gusts", {speed: "40 km/h"})` gives "Gusts 40 km/h". */
function label(name, values = {}) {
  if (!Object.values(values).every(isKnown)) return undefined;
  return language.words.labels[name]?.replace(/\{(\w+)\}/g, (_, key) => values[key]);
}

function number(value, digits = 0) {
  if (!isKnown(value)) return undefined;
  const options = { maximumFractionDigits: digits, signDisplay: "negative" }; // Never "-0".
  return value.toLocaleString(language.locale, options).replace("-", "−");
}

function degrees(value, digits = 0) {
  return isKnown(value) ? `${number(value, digits)}°` : undefined;
}

function measure(value, unit, digits = 2) {
  return isKnown(value) ? `${number(value, digits)}\u00a0${unit}` : undefined;
}

function percent(value) {
  if (!isKnown(value)) return undefined;
  return (value / 100).toLocaleString(language.locale, { style: "percent" });
}

function compassPoint(direction) {
  if (!isKnown(direction)) return undefined;
  return label("compass").split(" ")[Math.round(direction / 45) % 8];
}

function countryName({ country, country_code: code }) {
  if (language.words.tag === "en" || !/^[A-Z]{2}$/.test(code)) return country;
  const names = new Intl.DisplayNames(language.locale, { type: "region", fallback: "none" });
  return names.of(code) ?? country;
}

const TIME = { hour: "numeric", minute: "2-digit" };
const HOUR = { hour: "numeric" };
const DAY_OF_MONTH = { day: "numeric" };
const DATE = { day: "numeric", month: "short" };
const DAY = { weekday: "short", ...DATE };
const DATE_AND_YEAR = { ...DATE, year: "numeric" };
const DAY_AND_TIME = { ...DAY, ...TIME };

/**
 * What the place's clock shows at an ISO date or time, as a Date to be read in UTC.
 * The offset is dropped, so the viewer's own time zone plays no part.
 */
function wallClock(iso) {
  return new Date(iso.length > 10 ? `${iso.slice(0, 16)}Z` : iso);
}

const isMidnight = (iso) => iso.slice(11, 16) === "00:00";

/** The date of a span's last moment, as its end is excluded. */
const lastDayOf = ({ end }) => new Date(wallClock(end) - 1).toISOString().slice(0, 10);

function clockText(iso, options) {
  if (!iso) return undefined;
  const text = wallClock(iso).toLocaleString(language.locale, { ...options, timeZone: "UTC" });
  return text.replace(/(?<=\d) (?=[AP]M)/i, "\u00a0");
}

/** A weekday for a narrow column. Portugal's short names are whole words, unlike Brazil's. */
function weekdayText(iso) {
  const locale = language.words.tag === "pt" ? "pt-BR" : language.locale;
  const name = (weekday) => wallClock(iso).toLocaleString(locale, { weekday, timeZone: "UTC" });
  return name("short").length > 5 ? name("narrow") : name("short");
}

function rangeText(first, last) {
  return first === last ? first : `${first} – ${last}`;
}

function datesText(first, last, format = DAY) {
  return rangeText(clockText(first, format), clockText(last, format));
}

function timesText(start, end) {
  const isOneDay = start.slice(0, 10) === end.slice(0, 10);
  return rangeText(clockText(start, DAY_AND_TIME), clockText(end, isOneDay ? TIME : DAY_AND_TIME));
}

/** An end at midnight is excluded, so it is shown as the day before. */
function spanText({ start, end }) {
  if (!isMidnight(end)) return timesText(start, end);
  const lastDay = lastDayOf({ end });
  if (isMidnight(start)) return datesText(start, lastDay);
  const isOneDay = start.slice(0, 10) === lastDay;
  const until = isOneDay ? clockText(end, TIME) : clockText(lastDay, DAY);
  return rangeText(clockText(start, DAY_AND_TIME), until);
}
