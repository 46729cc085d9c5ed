// The other places that a name could mean, and the call that asks for one of them.

/** List the other places: as buttons if there is a `choose` to call, and else as plain text. */
function alternativeList(places, shown, { choose, pendingId, failure }) {
  if (!places?.length) return undefined;
  const items = places.map((place) => {
    const content = [sign("pin"), html("span", { dir: "auto" }, alternativeName(place, shown))];
    if (!choose) return html("li", {}, html("span", { class: "chip" }, content));
    const isPending = place.id === pendingId;
    const attributes = {
      class: "chip",
      type: "button",
      "data-place": place.id,
      "aria-busy": isPending,
    };
    return html(
      "li",
      {},
      html("button", { ...attributes, onclick: () => isPending || choose(place) }, content),
    );
  });
  return html(
    "div",
    { class: "alternatives" },
    html("p", { class: "caption" }, label("did_you_mean")),
    html("ul", { "aria-label": label("did_you_mean") }, items),
    isKnown(failure) && message("warning", label("failed"), failure),
  );
}

function alternativeName(place, shown) {
  const needsCountry = !place.region || place.country_code !== shown.country_code;
  const parts = new Set([
    place.name,
    place.county,
    place.region,
    needsCountry && countryName(place),
  ]);
  const people = label("population", { number: number(place.population) });
  return joinedText([joinedText([...parts], ", "), people]);
}

/** Read an argument as a list. A model may have sent it as JSON text. */
function listSent(argument) {
  try {
    const list = typeof argument === "string" ? JSON.parse(argument) : argument;
    return Array.isArray(list) ? list : undefined;
  } catch {
    return undefined;
  }
}

/** The `cities` that were sent, if there is one for each result. A group's name stands for many. */
function citiesSent(results, sent) {
  const cities = listSent(sent?.cities);
  return cities?.length === results.length ? cities : undefined;
}

/** The `cities` that would give these results again, with the caller's own names kept. */
function citiesOf(results, sent) {
  if (!results.some(({ place }) => place?.saved_as)) return citiesSent(results, sent);
  const names = results.map(({ place }) => place?.saved_as ?? place?.id);
  return names.every(isKnown) ? names : citiesSent(results, sent);
}

function canAskAgain(answer, sent) {
  return isKnown(sent) && (!answer.results || isKnown(citiesOf(answer.results, sent)));
}

/** The same question about another place. In a comparison, it replaces the one at `position`. */
function callFor(place, position, answer, sent) {
  if (answer.results) {
    const cities = citiesOf(answer.results, sent).with(position, place.id);
    return { name: "compare_weather", arguments: { ...sent, cities } };
  }
  const { latitude, longitude, ...kept } = sent;
  return {
    name: answer.current ? "get_weather" : "get_forecast",
    arguments: { ...kept, city: place.id },
  };
}
