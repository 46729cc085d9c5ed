// A minimal MCP Apps host for the Try a tool page. It shows a tool's card in a sandboxed frame,
// and sends it the call's result.
const trial = JSON.parse(document.getElementById("card-trial").textContent);
const frame = document.querySelector("iframe.tool-card");
const form = document.querySelector("form.stacked");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

// The card gets no network access, as in a real host.
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

function post(message) {
  frame.contentWindow.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

function theme() {
  const chosen = document.documentElement.dataset.theme;
  if (chosen === "light" || chosen === "dark") return chosen;
  return prefersDark.matches ? "dark" : "light";
}

function initialize({ protocolVersion }) {
  return {
    protocolVersion,
    hostInfo: { name: "console", version: "1" },
    hostCapabilities: { openLinks: {}, ...(trial.may_call && { serverTools: {} }) },
    hostContext: { theme: theme(), locale: navigator.language, displayMode: "inline" },
  };
}

// Runs a card's tool call by submitting the page's form, so that the rest of the page shows it too.
// It needs a user's click, or a card that calls on opening would reload the page for ever.
function callAgain({ name, arguments: sent = {} }) {
  const isClicked = navigator.userActivation?.isActive ?? true;
  if (!trial.may_call || name !== trial.tool || !isClicked) return false;
  for (const field of form.querySelectorAll("input[type=text], select")) {
    const value = sent[field.name] ?? "";
    field.value = typeof value === "string" ? value : JSON.stringify(value);
  }
  HTMLFormElement.prototype.submit.call(form); // An input named "submit" would hide form.submit.
  return true;
}

function openLink({ url }) {
  const mayOpen = String(url).startsWith("https://") && (navigator.userActivation?.isActive ?? true);
  if (mayOpen) open(url, "_blank", "noreferrer");
  return { isError: !mayOpen };
}

function sendResult() {
  post({ method: "ui/notifications/tool-input", params: { arguments: trial.arguments } });
  post({ method: "ui/notifications/tool-result", params: trial.result });
}

addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow || !data?.method) return;
  const { id, method, params } = data;
  if (method === "ui/initialize") post({ id, result: initialize(params) });
  else if (method === "ui/notifications/initialized") sendResult();
  else if (method === "ui/notifications/size-changed") frame.style.height = `${params.height}px`;
  else if (method === "ping") post({ id, result: {} });
  else if (method === "ui/open-link") post({ id, result: openLink(params) });
  else if (method === "tools/call" && callAgain(params)) return;
  else if (id !== undefined)
    post({ id, error: { code: -32601, message: "The console does not offer this." } });
});

const sendTheme = () =>
  post({ method: "ui/notifications/host-context-changed", params: { theme: theme() } });
prefersDark.addEventListener("change", sendTheme);
new MutationObserver(sendTheme).observe(document.documentElement, {
  attributeFilter: ["data-theme"],
});

// The card is loaded last, so that the listener above cannot miss its first message.
frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">${trial.page}`;
