// What the reader must know beside the weather: warnings, doubts about the data, and the credit.

const LEVEL_OF_SEVERITY = { Extreme: "red", Severe: "orange", Moderate: "yellow" };

/** The warnings of the place at `position`, each with its `texts` unless the host dropped them. */
function warningsOf({ structuredContent: answer, _meta: meta }, position = 0) {
  const { texts, places } = meta?.[DATA.warningsKey] ?? {};
  return (answer.results?.[position] ?? answer).warnings?.map((warning, index) => ({
    ...warning,
    texts: texts?.[places[position]?.[index]],
  }));
}

/** List the warnings. This shows nothing for none or for unknown, which `warningsNote` words. */
function warningList(warnings) {
  if (!warnings?.length) return undefined;
  return html(
    "ul",
    { class: "warnings", "aria-label": label("warnings") },
    warnings.map(warningItem),
  );
}

function warningItem(warning) {
  const { event, severity, level, area, starts, ends, above_m: above, below_m: below } = warning;
  // A colour that we chose is only shown, as it is not the service's own level.
  const rank = label(`level_${level}`) ?? label(`severity_${severity?.toLowerCase()}`);
  const heights = [
    label("above", { height: measure(above, "m") }),
    label("below", { height: measure(below, "m") }),
  ];
  const summary = html(
    "summary",
    {},
    sign("warning"),
    html("b", { dir: "auto" }, event),
    html("span", {}, joinedText([rank, warningTime(starts, ends), ...heights, area])),
    sign("chevron"),
  );
  return html(
    "li",
    { "data-level": level ?? LEVEL_OF_SEVERITY[severity] },
    html("details", {}, summary, warningTexts(warning.texts)),
  );
}

/** What people should do, and then what is expected, both in the issuer's own words. */
function warningTexts(texts) {
  if (!texts) return html("p", {}, label("ask_for_advice"));
  const [description, instruction] = texts;
  // Some issuers wrap their lines at a fixed width. Blank lines and the items of a list are kept.
  const paragraph = (text) =>
    html("p", { dir: "auto" }, text.replace(/(?<=\S) *\r?\n(?=[^\s*•-])/g, " "));
  return [
    instruction && [html("p", { class: "caption" }, label("what_to_do")), paragraph(instruction)],
    description && [html("p", { class: "caption" }, label("about")), paragraph(description)],
    !instruction && html("p", {}, label("follow_authorities")),
  ];
}

function warningTime(starts, ends) {
  if (starts && ends) return timesText(starts, ends);
  return label(starts ? "from" : "until", { time: clockText(starts ?? ends, DAY_AND_TIME) });
}

function warningsNote({ warnings, unmatched_areas: unmatched, basis }) {
  if (!isForecast(basis)) return undefined;
  if (unmatched) {
    const areas = joinedText([...unmatched.slice(0, 5), unmatched.length > 5 && "…"], ", ");
    return html("p", { class: "note" }, sign("warning"), label("warnings_unmatched", { areas }));
  }
  if (warnings?.length) return undefined;
  const [mark, text] = warnings ? ["check", "no_warnings"] : ["unknown", "warnings_unknown"];
  return html("p", { class: "note" }, sign(mark), label(text));
}

function badge(mark, text, kind = "") {
  return html("span", { class: `badge ${kind}` }, sign(mark), text);
}

function sourceBadges(source, fetched) {
  return [
    source.provider === "simulated" && badge("flask", label("simulated")),
    source.stale && staleBadge(fetched),
  ];
}

const isForecast = (basis = "forecast") => basis === "forecast";

function basisBadge(basis, hasPassed) {
  if (!isForecast(basis)) return badge("clock", label(basis), basis);
  return hasPassed && badge("clock", label("passed"));
}

function staleBadge(since) {
  return badge("clock", joinedText([label("stale"), since]), "stale");
}

/** When the data was fetched. Several places share no clock, so then it names its offset. */
function fetchedText({ fetched_at: time }, { withOffset = false } = {}) {
  const offset = withOffset && `UTC${time.slice(-6)}`;
  return label("fetched", {
    time: joinedText([clockText(time, { ...DATE, ...TIME }), offset], " "),
  });
}

function credit(source, fetched) {
  const isTranslated = language.words.origin === "model-translated";
  const notes = [fetched, label("local_times"), isTranslated && label("model_translated")];
  return html(
    "footer",
    {},
    html("p", { lang: "en" }, withLinks(source.attribution)),
    html("p", {}, joinedText(notes)),
  );
}

/** A message in place of the weather. `detail` is the server's own text, which is in English. */
function message(mark, title, detail) {
  return html(
    "div",
    { class: "message", role: mark === "warning" ? "alert" : "status" },
    sign(mark),
    html("b", {}, title),
    detail && html("p", { lang: "en" }, detail),
  );
}
