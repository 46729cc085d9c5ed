"""How a client finds out where to sign in, and what stays as it was."""

import pytest

from tests.harness.client import Client, message
from tests.harness.processes import manage

pytestmark = pytest.mark.once

METADATA = 'resource_metadata="http://localhost/.well-known/oauth-protected-resource/mcp"'
SCOPES = ["weather", "preferences", "watches", "vector_stores:read", "vector_stores:write"]
SCOPES += ["vector_stores:files", "vector_stores:search", "finance", "news", "sports"]
WELL_KNOWN = [
    "/.well-known/oauth-protected-resource",
    "/.well-known/oauth-protected-resource/mcp",
    "/.well-known/oauth-authorization-server",
]


@pytest.mark.parametrize("path", [*WELL_KNOWN, "/authorize", "/token", "/register", "/revoke"])
def test_with_oauth_off_its_routes_are_json_404s(http, path):
    for reply in (http.get(path), http.post(path, json={})):
        assert (reply.status_code, reply.json()["error"]) == (404, "not_found")


def test_with_oauth_off_a_token_is_no_key(connected, settings):
    assert connected.ping() == 200
    settings.OAUTH_ENABLED = False

    reply = connected.mcp.rpc("ping")

    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_oauth_needs_the_public_url():
    done = manage("check", OAUTH_ENABLED="true")

    assert done.returncode != 0
    assert "OAUTH_ENABLED needs PUBLIC_URL" in done.stderr


def test_a_stranger_is_told_where_to_sign_in_and_what_to_ask_for(oauth, http):
    reply = http.post("/mcp", json=message("ping"))

    assert reply.status_code == 401
    assert reply.headers["WWW-Authenticate"] == f'Bearer {METADATA}, scope="{" ".join(SCOPES)}"'


def test_a_foreign_token_is_told_so_too(oauth, http):
    challenge = Client(http, "eyJhbGciOi.another.servers").rpc("ping").headers["WWW-Authenticate"]

    assert challenge.startswith(f'Bearer error="invalid_token", {METADATA}')


@pytest.mark.parametrize("path", WELL_KNOWN[:2])
def test_the_resource_lists_only_the_scopes_of_tools(oauth, http, path):
    assert http.get(path).json() == {
        "resource": "http://localhost/mcp",
        "authorization_servers": ["http://localhost"],
        "scopes_supported": SCOPES,
        "bearer_methods_supported": ["header"],
        "resource_name": "weathermcp",
    }


def test_the_server_offers_the_code_grant_with_s256_and_no_other(oauth, http):
    methods = ["none", "client_secret_basic", "client_secret_post"]

    assert http.get(WELL_KNOWN[2], headers={"Host": "127.0.0.1"}).json() == {
        "issuer": "http://localhost",
        "authorization_endpoint": "http://localhost/authorize",
        "token_endpoint": "http://localhost/token",
        "revocation_endpoint": "http://localhost/revoke",
        "registration_endpoint": "http://localhost/register",
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "scopes_supported": sorted([*SCOPES, "offline_access"]),
        "token_endpoint_auth_methods_supported": methods,
        "revocation_endpoint_auth_methods_supported": methods,
        "client_id_metadata_document_supported": True,
        "authorization_response_iss_parameter_supported": True,
    }


def test_another_well_known_address_is_a_json_404(oauth, http):
    reply = http.get("/.well-known/openid-configuration")

    assert (reply.status_code, reply.json()["error"]) == (404, "not_found")


def test_keys_work_as_before_and_never_start_a_sign_in(oauth, mcp, http, make_key, settings):
    settings.MCP_API_KEY = "the-operators-own"
    refused = [
        Client(http, make_key(paused=True)).rpc("ping"),
        Client(http, "wmcp_mistyped0123456789").rpc("ping"),
        http.post("/mcp/mistyped", json=message("ping")),
        http.post("/mcp", json=message("ping"), headers={"X-API-Key": "mistyped"}),
    ]

    assert mcp.answer("get_weather", city="Oslo")["place"]["name"] == "Oslo"
    assert Client(http, "the-operators-own").rpc("ping").status_code == 200
    assert "needs the vector_stores:read scope" in mcp.refusal("vector-store-list")
    assert [(r.status_code, r.headers["WWW-Authenticate"]) for r in refused] == [
        (401, "Bearer")
    ] * 4


@pytest.mark.parametrize("path", [*WELL_KNOWN, "/token", "/register", "/revoke"])
def test_a_client_in_a_browser_may_use_the_routes(oauth, http, path):
    inspector = {"Origin": "http://localhost:6274"}
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "content-type,mcp-protocol-version",
    }

    preflight = http.options(path, headers=inspector | asking)
    reply = http.request("GET" if path in WELL_KNOWN else "POST", path, headers=inspector)

    assert preflight.status_code == 200
    assert "mcp-protocol-version" in preflight.headers["Access-Control-Allow-Headers"]
    for each in (preflight, reply):
        assert each.headers["Access-Control-Allow-Origin"] == "http://localhost:6274"


def test_a_client_that_was_given_the_front_page_is_told_the_address(oauth, http):
    reply = http.post("/", json={"jsonrpc": "2.0", "id": 1, "method": "initialize"})

    assert reply.status_code == 400
    assert reply.json() == {"detail": "The address for an MCP client is http://localhost/mcp"}
