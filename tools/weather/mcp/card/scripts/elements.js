// Builds the page. A string always becomes a text node, so no name or warning can be markup.

const isKnown = (value) => value !== undefined && value !== null;
const isShown = (value) => isKnown(value) && value !== false && value !== "";

/** `html("p", {class: "quiet"}, "text", other)`. A child or attribute that is absent is skipped. */
function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (isShown(value)) element.setAttribute(name, value);
  }
  return withChildren(element, children);
}

function withChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

function joinedText(parts, separator = " · ") {
  return parts.filter(isShown).join(separator);
}

function sign(name) {
  return svg("svg", { class: "sign", "aria-hidden": true }, svg("use", { href: `#sign-${name}` }));
}

function forScreenReaders(text) {
  return html("span", { class: "unseen" }, text);
}
