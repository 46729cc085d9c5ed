// The next two hours. It gives clock times and no minutes from now, because a card stays on screen.

const NOWCAST_SECONDS = 7200;
const FULL_BAR_MM_AN_HOUR = 8;

/** `minutes` comes from the result's `_meta`, which a host may drop. */
function nowcastPanel({ next_2_hours: next, units }, minutes) {
  if (!next) return undefined;
  const isDry = !(minutes?.form || next.precipitation || next.starts || next.ends);
  const what = label(`form_${minutes?.form}`) ?? label(isDry ? "dry" : "precipitation");
  const amount = next.precipitation > 0 && measure(next.precipitation, units.precipitation);
  const again = label("again_from", { time: clockText(minutes?.again, TIME) });
  const when = joinedText([nowcastTime(next, minutes), again, amount]);
  const content = html(
    "div",
    { class: "nowcast" },
    html("p", {}, html("b", {}, what), " ", html("span", {}, when)),
    minutes && !isDry && nowcastBars(minutes),
    minutes?.differs && html("p", { class: "note" }, sign("unknown"), label("forecast_differs")),
  );
  return panel("next_2_hours", content, label(`kind_${next.kind}`));
}

function nowcastTime({ starts, ends }, minutes) {
  const [start, end] = [clockText(starts, TIME), clockText(ends, TIME)];
  return (
    label("about_between", { start, end }) ??
    label("from_about", { time: start }) ??
    label("until_about", { time: end }) ??
    label("until_at_least", { time: clockText(minutes?.end, TIME) })
  );
}

/** A bar for each step. They stop where the data stops, so that unknown does not look dry. */
function nowcastBars({ start, end, steps }) {
  const bars = steps.map(([seconds, rate]) => {
    const bar = html("i", { class: rate > 0 && "wet" });
    bar.style.flexGrow = seconds;
    bar.style.height = `${100 * Math.sqrt(Math.min(1, rate / FULL_BAR_MM_AN_HOUR))}%`;
    return bar;
  });
  const times = [start, end].map((time) => html("span", {}, clockText(time, TIME)));
  const figure = html(
    "div",
    { class: "minutes", "aria-hidden": true },
    html("div", { class: "bars" }, bars),
    html("p", { class: "covered" }, times),
  );
  const known = steps.reduce((total, [seconds]) => total + seconds, 0);
  figure.style.width = `${(100 * known) / NOWCAST_SECONDS}%`;
  return figure;
}
