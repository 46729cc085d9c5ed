"""A real server and careless clients: repeated, malformed and unusual headers."""

import gzip
import http.client
import json

import pytest

from tests.harness.client import message
from tests.harness.processes import manage

pytestmark = [pytest.mark.drill, pytest.mark.once]

PING = json.dumps(message("ping")).encode()


def post(server, headers, body=PING, path="/mcp"):
    """Not with httpx, which would join repeated headers itself."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    connection.putrequest("POST", path, skip_host=any(name == "Host" for name, _ in headers))
    for name, value in [*headers, ("Content-Length", len(body))]:
        connection.putheader(name, value)
    connection.endheaders(body)
    with connection.getresponse() as reply:
        reply.text = reply.read().decode()
    connection.close()
    return reply


def test_odd_requests_are_served_or_refused_for_the_true_reason(serve, make_key):
    secret = 'a "quoted", back\\slashed key'
    server = serve(
        "--only",
        "web",
        MCP_API_KEY=secret,
        MCP_ALLOWED_ORIGINS="chrome-extension://abc, safari-web-extension://A1B2-C3/,https://*.a.test",
        EXTRA_HOSTS="web:8000, Other.Internal",
    ).ready()
    key = ("Authorization", f"Bearer {make_key()}")
    version = ("MCP-Protocol-Version", "2025-11-25")
    bogus = "application/json; a*=bogus''%41"
    for headers in [
        [key, ("Content-Type", bogus)],
        [key, key],
        [("Authorization", "Basic b2Y6YSBwcm94eQ=="), key],
        [("X-API-Key", key[1].split()[1])] * 2,
        [key, version, version],
        [key, ("Host", "web:8000")],
        [key, ("Host", "other.internal")],
        [key, ("Origin", "safari-web-extension://A1B2-C3")],
        [key, ("Origin", "https://b.a.test")],
        [("X-API-Key", secret)],
    ]:
        reply = post(server, headers)
        assert (reply.status, reply.getheader("Connection")) == (200, None), headers
    for origin in ("https://ba.test", "https://b.a.test.other.test", "http://b.a.test"):
        assert post(server, [key, ("Origin", origin)]).status == 403
    extension = post(server, [key, ("Origin", "chrome-extension://abc")])
    assert extension.getheader("Access-Control-Allow-Origin") == "chrome-extension://abc"
    assert server.http.get("/health", headers={"Accept": bogus}).json()["checks"]

    compressed = post(server, [key, ("Content-Encoding", "gzip")], gzip.compress(PING))
    assert "must not be compressed" in compressed.text
    unread = {
        415: compressed,
        401: post(server, []),
        403: post(server, [key, ("Host", "stranger")]),
        413: post(server, [key], b" " * 263_000),
        404: post(server, [("Content-Type", bogus)], path="/sse"),
    }
    assert {
        status: (reply.status, reply.getheader("Connection")) for status, reply in unread.items()
    } == {status: (status, "close") for status in unread}

    client = server.client(key[1].split()[1])
    client.call("get_weather", city=secret)
    client.call("compare_weather", cities=json.dumps([secret, "Oslo"]))
    client.post(message(secret))
    server.stop()
    stored = manage("history", "export").stdout
    assert stored.count("[redacted]") == 3
    assert "slashed" not in stored + server.log
