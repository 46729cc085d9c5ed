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

function canAskAgain(answer, sent) {
  return answer.results ? listSent(sent?.cities)?.length === answer.results.length : isKnown(sent);
}

/** The same question about another place. In a comparison, it replaces the one at `position`. */
function callFor(place, position, answer, sent) {
  if (answer.results) {
    const cities = listSent(sent.cities).with(position, place.id);
    return { name: "compare_weather", arguments: { ...sent, cities } };
  }
  const { latitude, longitude, ...kept } = sent;
  return {
    name: answer.current ? "get_weather" : "get_forecast",
    arguments: { ...kept, city: place.id },
  };
}
