// Makes a job's calls with either generation of the TypeScript SDK, and prints what came back.
const { sdk, options, url, key, calls } = JSON.parse(process.argv[2]);

const { Client, StreamableHTTPClientTransport } =
  sdk === 1
    ? {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      }
    : await import("@modelcontextprotocol/client");

const client = new Client({ name: "interop", version: "1" }, options);
const transport = new StreamableHTTPClientTransport(new URL(url), {
  requestInit: { headers: { Authorization: `Bearer ${key}` } },
});

const report = { results: [] };
try {
  await client.connect(transport);
  report.revision = transport.protocolVersion;
  // Having seen the list, the SDK throws on any result that does not fit its tool's schema.
  report.tools = (await client.listTools()).tools;
  for (const [name, args] of calls) {
    report.results.push(await client.callTool({ name, arguments: args }));
  }
} catch (error) {
  report.error = error.message;
  report.body = error.data?.text;
} finally {
  await client.close();
}
console.log(JSON.stringify(report));
