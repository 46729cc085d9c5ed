// A host with MCP Apps, for a browser: the official client, and the official bridge to the card.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  PostMessageTransport,
  getToolUiResourceUri,
} from "@modelcontextprotocol/ext-apps/app-bridge";

const MIME_TYPE = "text/html;profile=mcp-app";
// What a host allows a page that declares no domains.
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

/** Gives the revision that the client and the server agree on. */
window.connect = async ({ key, isModern }) => {
  window.client = new Client(
    { name: "card-host", version: "1" },
    {
      capabilities: { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [MIME_TYPE] } } },
      ...(isModern && { versionNegotiation: { mode: "auto" } }),
    },
  );
  const transport = new StreamableHTTPClientTransport(new URL("/mcp", location), {
    requestInit: { headers: { Authorization: `Bearer ${key}` } },
  });
  await client.connect(transport);
  window.tools = (await client.listTools()).tools;
  return transport.protocolVersion;
};

/** Finds the tool's card and shows it, with no result yet. */
window.openCard = async ({ tool, context, capabilities }) => {
  await window.bridge?.close();
  const uri = getToolUiResourceUri(tools.find(({ name }) => name === tool));
  const [page] = (await client.readResource({ uri })).contents;
  if (page.mimeType !== MIME_TYPE) throw new Error(`Not a card: ${page.mimeType}`);

  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.style = "display: block; width: 100%; border: 0";
  document.body.replaceChildren(frame);

  // Given the client, the bridge itself passes the card's calls on to the server.
  const bridge = new AppBridge(client, { name: "card-host", version: "1" }, capabilities, {
    hostContext: context,
  });
  Object.assign(window, { bridge, modelContexts: [], openedLinks: [] });
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  bridge.onupdatemodelcontext = async ({ content }) => (modelContexts.push(content[0].text), {});
  bridge.onopenlink = async ({ url }) => (openedLinks.push(url), {});
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">${page.text}`;
  await initialized;
};
