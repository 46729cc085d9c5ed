"""A small MCP client over httpx."""

import itertools

import httpx

META = "io.modelcontextprotocol/"
MODERN = "2026-07-28"
REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", MODERN]

_ids = itertools.count(1)


def message(method, params=None, revision="2025-11-25"):
    if revision == MODERN:
        meta = {META + "protocolVersion": MODERN, META + "clientCapabilities": {}}
        params = {**(params or {}), "_meta": meta}
    body = {"jsonrpc": "2.0", "id": next(_ids), "method": method}
    return body if params is None else body | {"params": params}


def headers_for(body, revision):
    headers = {"MCP-Protocol-Version": revision}
    if revision == MODERN:
        headers["Mcp-Method"] = body["method"]
        if name := body["params"].get("name", body["params"].get("uri")):
            headers["Mcp-Name"] = name
    return headers


class Client:
    def __init__(self, http, key):
        self.http = http
        self.key = key

    def post(self, body=None, *, headers=None, path="/mcp", **options):
        headers = {"Authorization": f"Bearer {self.key}", **(headers or {})}
        return self.http.post(path, json=body, headers=headers, **options)

    def rpc(self, method, params=None, revision="2025-11-25"):
        body = message(method, params, revision)
        return self.post(body, headers=headers_for(body, revision))

    def call(self, tool, /, **arguments):
        return self.rpc("tools/call", {"name": tool, "arguments": arguments})

    def result(self, tool, /, **arguments):
        reply = self.call(tool, **arguments)
        assert "result" in reply.json(), reply.text
        result = reply.json()["result"]
        # A server in another process may run other code, whose schemas this one does not know.
        if "structuredContent" in result and isinstance(self.http._transport, httpx.WSGITransport):
            from tests.harness.schemas import check_answer  # Benchmarks have no Django to load it.

            check_answer(tool, result["structuredContent"])
        return result

    def answer(self, tool, /, **arguments):
        """The structured content of a call that must succeed."""
        result = self.result(tool, **arguments)
        assert not result["isError"], result["content"]
        return result["structuredContent"]

    def text(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert not result["isError"], result["content"]
        return result["content"][0]["text"]

    def refusal(self, tool, /, **arguments):
        """The text of a call that must give an `isError` result."""
        result = self.result(tool, **arguments)
        assert result["isError"], result["structuredContent"]["summary"]
        assert "structuredContent" not in result
        return result["content"][0]["text"]

    def tool_names(self):
        return [tool["name"] for tool in self.rpc("tools/list").json()["result"]["tools"]]
