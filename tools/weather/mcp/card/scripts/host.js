// JSON-RPC with the host, over postMessage, as the MCP Apps extension sets out.

const APPS_REVISION = "2026-01-26";
const awaitedReplies = new Map();
let lastRequestId = 0;

function post(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

function notifyHost(method, params = {}) {
  post({ method, params });
}

function askHost(method, params) {
  return new Promise((resolve, reject) => {
    awaitedReplies.set(++lastRequestId, { resolve, reject });
    post({ id: lastRequestId, method, params });
  });
}

/** `handlers` has a function for each notification that matters, by its method. */
function listenToHost(handlers) {
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    if (!data.method) takeReply(data);
    else if (isKnown(data.id)) answerRequest(data);
    else handlers[data.method]?.(data.params ?? {});
  });
}

function takeReply({ id, result, error }) {
  const awaited = awaitedReplies.get(id);
  awaitedReplies.delete(id);
  if (error) awaited?.reject(new Error(error.message));
  else awaited?.resolve(result);
}

function answerRequest({ id, method }) {
  if (method === "ping" || method === "ui/resource-teardown") post({ id, result: {} });
  else post({ id, error: { code: -32601, message: "Method not found." } });
}

function greetHost() {
  return askHost("ui/initialize", {
    protocolVersion: APPS_REVISION,
    appInfo: { name: "weathermcp", version: DATA.version },
    appCapabilities: { availableDisplayModes: ["inline"] },
  });
}

/** Show a credit, with each of our own "name (address)" as a link. Other addresses stay text. */
function withLinks(text) {
  for (const [name, url] of Object.entries(DATA.links)) {
    const [before, ...after] = text.split(`${name} (${url})`);
    if (after.length) return [withLinks(before), link(name, url), withLinks(after.join(name))];
  }
  return text;
}

/** A host's frame seldom lets a link open by itself, so the host is asked to open it. */
function link(name, url) {
  const onclick = (event) => {
    if (!state.capabilities.openLinks) return;
    event.preventDefault();
    askHost("ui/open-link", { url }).catch(() => {}); // The user may say no.
  };
  return html("a", { href: url, target: "_blank", rel: "noreferrer", onclick }, name);
}

function tellHostOfHeight() {
  const height = Math.ceil(document.body.getBoundingClientRect().height);
  notifyHost("ui/notifications/size-changed", { height });
}

/** Take on the host's look. A notification of a change has only the changed fields. */
function takeHostLook({ theme, styles, safeAreaInsets: insets }) {
  const root = document.documentElement;
  if (styles?.variables) {
    const earlier = [...root.style].filter((name) => name.startsWith("--"));
    for (const name of earlier) root.style.removeProperty(name);
    for (const [name, value] of Object.entries(styles.variables)) {
      if (name.startsWith("--") && value) root.style.setProperty(name, value);
    }
  }
  if (theme) root.style.colorScheme = theme;
  if (insets) {
    const sides = [insets.top, insets.right, insets.bottom, insets.left];
    document.body.style.padding = sides.map((pixels) => `${pixels}px`).join(" ");
  }
}
