"""The HTTP endpoint: keys, methods, content types, origins and proxies."""

import ipaddress
import json

import pytest

from tests.harness.client import message
from weathermcp.history.models import Record

pytestmark = pytest.mark.once

PING = message("ping")


def test_the_key_can_come_in_either_header_or_the_path(mcp, http):
    for path, headers in [
        ("/mcp", {"Authorization": f"bearer  {mcp.key}"}),
        ("/mcp/", {"X-API-Key": mcp.key}),
        (f"/mcp/{mcp.key}", {}),
        (f"/mcp/{mcp.key}/", {"Authorization": "Bearer of-a-proxy"}),
    ]:
        reply = http.post(path, json=PING, headers=headers)
        assert reply.json()["result"] == {}
        assert "set-cookie" not in reply.headers


@pytest.mark.parametrize(
    "headers", [{}, {"Authorization": "Bearer wmcp_wrong"}, {"X-API-Key": "x"}]
)
def test_a_missing_or_wrong_key_gets_a_plain_challenge(http, headers):
    reply = http.post("/mcp", json=PING, headers=headers)
    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert "admin" in reply.json()["error"]["message"]
    assert reply.headers["X-Request-ID"]


@pytest.mark.parametrize("method", ["GET", "DELETE", "PUT"])
def test_other_methods_get_405(mcp, http, method):
    reply = http.request(method, "/mcp", headers={"X-API-Key": mcp.key})
    assert (reply.status_code, reply.headers["Allow"]) == (405, "POST")


@pytest.mark.parametrize("accept", ["", "*/*", "text/html", "application/json, text/event-stream"])
def test_any_accept_header_gets_json(mcp, accept):
    assert mcp.post(PING, headers={"Accept": accept}).json()["result"] == {}


def test_a_client_that_takes_only_a_stream_gets_one_event(mcp):
    reply = mcp.post(PING, headers={"Accept": "text/event-stream"})
    assert reply.headers["Content-Type"] == "text/event-stream"
    assert (
        reply.text
        == f'event: message\ndata: {{"jsonrpc":"2.0","id":{PING["id"]},"result":{{}}}}\n\n'
    )


def test_a_byte_order_mark_is_ignored(mcp):
    assert mcp.post(content=json.dumps(PING).encode("utf-8-sig")).json()["result"] == {}


@pytest.mark.parametrize(
    "path",
    [
        "/.well-known/oauth-protected-resource/mcp",
        "/.well-known/oauth-authorization-server",
        "/register",
        "/authorize",
    ],
)
def test_oauth_probes_get_404(http, path):
    assert (http.get(path).status_code, http.post(path).status_code) == (404, 404)


@pytest.mark.parametrize(
    "origin", ["https://claude.ai", "https://chatgpt.com", "http://localhost:6274"]
)
def test_an_allowed_origin_gets_cors_headers_on_preflights_and_errors(http, origin):
    asking = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    preflight = http.options("/mcp/wmcp_in_the_path", headers=asking)
    assert preflight.headers["Access-Control-Allow-Origin"] == origin
    assert "mcp-protocol-version" in preflight.headers["Access-Control-Allow-Headers"]
    assert preflight.headers["X-Request-ID"]
    refused = http.post("/mcp", json=PING, headers={"Origin": origin})
    assert refused.headers["Access-Control-Allow-Origin"] == origin
    assert "WWW-Authenticate" in refused.headers["Access-Control-Expose-Headers"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost.other.example"},
        {"Origin": "null"},
        {"Host": "other.example"},
    ],
)
def test_another_origin_or_host_gets_403(mcp, headers):
    reply = mcp.post(PING, headers=headers)
    assert reply.status_code == 403
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_forwarded_addresses_count_only_from_trusted_proxies(mcp, settings):
    forwarded = {"X-Forwarded-For": "192.0.2.66, 198.51.100.7, 10.0.0.2"}
    mcp.post(PING, headers=forwarded)
    settings.TRUSTED_PROXIES = [
        ipaddress.ip_network("127.0.0.1"),
        ipaddress.ip_network("10.0.0.0/8"),
    ]
    mcp.post(PING, headers=forwarded)
    mcp.post(PING, headers={"X-Forwarded-For": "<script>"})
    addresses = Record.objects.order_by("time").values_list("address", flat=True)
    assert list(addresses) == ["127.0.0.1", "198.51.100.7", "127.0.0.1"]
