// Is given only a URL. Makes the call on each line of stdin with either generation of the SDK.
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";

const [sdk, url] = process.argv.slice(1);
const { Client, StreamableHTTPClientTransport, UnauthorizedError } =
  sdk === "1"
    ? {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
        ...(await import("@modelcontextprotocol/sdk/client/auth.js")),
      }
    : await import("@modelcontextprotocol/client");

const listener = createServer((request, reply) => reply.end("Connected.")).listen(0, "127.0.0.1");
await once(listener, "listening");
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;

// The SDK does the protocol, and leaves storage and the browser to the application.
const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: `TypeScript SDK ${sdk}`,
    redirect_uris: [redirectUrl],
    token_endpoint_auth_method: "none",
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (state) => void (kept.discovery = state),
  invalidateCredentials: (what) => void delete kept[what],
  redirectToAuthorization: (page) => console.log(`Please authorize this client by visiting:\n${page}`),
};

const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
const client = new Client({ name: "interop", version: "1" });

const first = newTransport();
try {
  await client.connect(first);
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
  const [request] = await once(listener, "request");
  const answer = new URL(request.url, redirectUrl).searchParams;
  await first.finishAuth(sdk === "1" ? answer.get("code") : answer);
  await client.connect(newTransport());
}
for await (const line of createInterface(process.stdin)) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line).params)));
}
