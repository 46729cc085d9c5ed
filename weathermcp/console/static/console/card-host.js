// A minimal MCP Apps host for the Try a tool page. It shows a tool's card in a sandboxed frame,
// and sends it the call's result.
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

// The card gets no network access, as in a real host.
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

function theme() {
  const chosen = document.documentElement.dataset.theme;
  if (chosen === "light" || chosen === "dark") return chosen;
  return prefersDark.matches ? "dark" : "light";
}

// A card may open a link or call its tool only after a user's click.
const isClicked = () => navigator.userActivation?.isActive ?? true;

function openLink({ url }) {
  const mayOpen = String(url).startsWith("https://") && isClicked();
  if (mayOpen) open(url, "_blank", "noreferrer");
  return { isError: !mayOpen };
}

/** Return a frame with the trial's card. `callAgain(arguments)` gives a promise of a new result. */
export function cardFrame(trial, callAgain) {
  const frame = document.createElement("iframe");
  frame.className = "tool-card";
  frame.title = "The card, as a host with MCP Apps shows it";
  frame.sandbox = "allow-scripts";
  frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">${trial.page}`;
  const post = (message) => frame.contentWindow?.postMessage({ jsonrpc: "2.0", ...message }, "*");
  const mayCall = ({ name }) => trial.may_call && name === trial.tool && isClicked();

  const initialize = ({ protocolVersion }) => ({
    protocolVersion,
    hostInfo: { name: "console", version: "1" },
    hostCapabilities: { openLinks: {}, ...(trial.may_call && { serverTools: {} }) },
    hostContext: { theme: theme(), locale: navigator.language, displayMode: "inline" },
  });

  function sendResult() {
    post({ method: "ui/notifications/tool-input", params: { arguments: trial.arguments } });
    post({ method: "ui/notifications/tool-result", params: trial.result });
  }

  addEventListener("message", ({ source, data }) => {
    if (source !== frame.contentWindow || !data?.method) return;
    const { id, method, params } = data;
    const answer = (result) => post({ id, result });
    const refuse = (code, message) => post({ id, error: { code, message } });
    if (method === "ui/initialize") answer(initialize(params));
    else if (method === "ui/notifications/initialized") sendResult();
    else if (method === "ui/notifications/size-changed") frame.style.height = `${params.height}px`;
    else if (method === "ping") answer({});
    else if (method === "ui/open-link") answer(openLink(params));
    else if (method === "tools/call" && mayCall(params))
      callAgain(params.arguments ?? {}).then(answer, (error) => refuse(-32603, error.message));
    else if (id !== undefined) refuse(-32601, "The console does not offer this.");
  });

  const sendTheme = () =>
    post({ method: "ui/notifications/host-context-changed", params: { theme: theme() } });
  prefersDark.addEventListener("change", sendTheme);
  new MutationObserver(sendTheme).observe(document.documentElement, {
    attributeFilter: ["data-theme"],
  });
  return frame;
}
