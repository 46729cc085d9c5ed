"""Registrations and metadata documents. Their shapes follow what real clients are known to send."""

import socket
import time

import pytest
from django.contrib.auth.hashers import identify_hasher
from django.core.exceptions import ImproperlyConfigured
from oauth2_provider.models import AccessToken, Application

from tests.harness.oauth import CALLBACK, App, register, sent_back
from weathermcp.accounts import tasks
from weathermcp.accounts.oauth import clients
from weathermcp.accounts.oauth.configuration import toolkit_settings
from weathermcp.core import environment, logs

pytestmark = pytest.mark.usefixtures("oauth")

TWO_GRANTS = ["authorization_code", "refresh_token"]
CURSOR = [
    "cursor://anysphere.cursor-mcp/oauth/callback",
    "https://www.cursor.com/agents/mcp/oauth/callback",
    "http://localhost:8787/callback",
]
# For each client: the address of its document, what it says of itself, and the redirect it uses.
SHAPES = {
    "claude.ai": (
        "https://claude.ai/oauth/mcp-oauth-client-metadata",
        {
            "redirect_uris": ["https://claude.ai/api/mcp/auth_callback"],
            "grant_types": [*TWO_GRANTS, "urn:ietf:params:oauth:grant-type:jwt-bearer"],
            "token_endpoint_auth_method": "none",
        },
        "https://claude.ai/api/mcp/auth_callback",
    ),
    "Claude Code": (
        "https://claude.ai/oauth/claude-code-client-metadata",
        {
            "redirect_uris": ["http://localhost/callback", "http://127.0.0.1/callback"],
            "grant_types": TWO_GRANTS,
            "token_endpoint_auth_method": "none",
        },
        "http://localhost:51237/callback",
    ),
    "ChatGPT": (
        "https://chatgpt.com/oauth/client.json",
        {
            "redirect_uris": ["https://chatgpt.com/connector_platform_oauth_redirect"],
            "grant_types": TWO_GRANTS,
            "token_endpoint_auth_method": "private_key_jwt",
            "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
            "jwks_uri": "https://chatgpt.com/oauth/jwks.json",
        },
        "https://chatgpt.com/connector_platform_oauth_redirect",
    ),
    "VS Code": (
        "https://vscode.dev/oauth/client-metadata.json",
        {
            "redirect_uris": ["http://127.0.0.1:33418/", "https://vscode.dev/redirect"],
            "grant_types": [*TWO_GRANTS, "urn:ietf:params:oauth:grant-type:device_code"],
            "token_endpoint_auth_method": "none",
            "application_type": "native",
        },
        "http://127.0.0.1:40001/",
    ),
    **{
        f"Cursor {number}": (None, {"redirect_uris": CURSOR, "grant_types": TWO_GRANTS}, uri)
        for number, uri in enumerate(CURSOR)
    },
}


@pytest.fixture
def published(monkeypatch):
    """Stands in for the download: the documents by their addresses, and which were asked for."""
    documents, asked = {}, []

    def fetch(self, client_id):
        asked.append(client_id)
        return {"client_id": client_id} | documents[client_id], 300

    monkeypatch.setattr(clients.DocumentFetcher, "download", fetch)
    return documents, asked


@pytest.mark.once
@pytest.mark.parametrize("name", SHAPES)
def test_a_well_known_client_registers_and_connects(http, alice, name):
    _, metadata, redirect = SHAPES[name]

    app = App(http, redirect_uri=redirect, client_name=name, **metadata)
    answer = app.consent(alice)

    assert answer["Location"].startswith(f"{redirect}?code=")
    assert app.exchange(sent_back(answer)["code"]).status_code == app.refresh().status_code == 200
    assert app.ping() == 200


@pytest.mark.once
@pytest.mark.parametrize("name", [name for name in SHAPES if SHAPES[name][0]])
def test_a_well_known_client_connects_by_its_document(http, alice, published, name):
    address, metadata, redirect = SHAPES[name]
    published[0][address] = metadata | {"client_name": name}

    app = App(http, address, redirect)

    assert f"published by <strong>{address.split('/')[2]}</strong>" in alice.get(app.url()).text
    assert app.connect(alice).refresh().status_code == app.ping() == 200
    assert published[1] == [address]


def test_a_stranger_cannot_have_a_document_downloaded(http, published):
    app = App(http, "https://assistant.example/client.json")

    assert http.get(app.url(prompt="none")).headers["Location"].startswith("/accounts/login/")
    assert app.exchange("made-up").json()["error"] == "invalid_client"
    assert app.post("/revoke", token="made-up").status_code == 401
    assert published[1] == []


@pytest.mark.once
def test_a_document_cannot_name_an_unsafe_redirect_or_another_client(http, alice, published):
    unsafe = "http://assistant.example/callback"
    published[0]["https://a.example/1"] = {"redirect_uris": [unsafe, "other://app/x", CALLBACK]}
    published[0]["https://a.example/2"] = {"redirect_uris": [CALLBACK], "client_id": "https://b/"}

    assert alice.get(App(http, "https://a.example/1").url()).status_code == 200
    assert alice.get(App(http, "https://a.example/1", unsafe).url()).status_code == 400
    assert alice.get(App(http, "https://a.example/2").url()).status_code == 400


@pytest.mark.once
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
def test_the_real_download_does_not_connect_to_a_private_address(http, alice, capfd, host):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"https://{host}:{listener.getsockname()[1]}/client.json"

        page = alice.get(App(http, address).url())

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert page.status_code == 400
    assert "could not be downloaded" in page.text
    logs.flush()
    assert "CIMD resolution failed" in capfd.readouterr().err


@pytest.mark.parametrize("grant", ["client_credentials", "password", "implicit"])
def test_no_registration_gets_a_token_without_a_person(http, grant):
    client = register(http, grant_types=[grant], token_endpoint_auth_method=None).json()
    form = {"grant_type": grant, "scope": "weather", "username": "alice", "password": "x"}

    reply = http.post("/token", data=form, auth=(client["client_id"], client["client_secret"]))

    assert client["grant_types"] == TWO_GRANTS
    assert (reply.status_code, reply.json()["error"]) == (400, "unsupported_grant_type")
    assert not AccessToken.objects.exists()


def test_a_registration_cannot_be_changed(http):
    client = register(http).json()

    assert not {"registration_access_token", "registration_client_uri"} & set(client)
    for method in ("GET", "PUT", "DELETE"):
        assert http.request(method, f"/register/{client['client_id']}").status_code == 404


@pytest.mark.once
@pytest.mark.parametrize(
    "uri",
    [
        "http://assistant.example/callback",
        "http://localhost.assistant.example/callback",
        "http://localhost@assistant.example/callback",
        "https://assistant.example\\@claude.ai/callback",
        f"{CALLBACK} http://assistant.example/callback",
        f"{CALLBACK}#fragment",
        "https://clаude.ai/callback",
        "https://assistant.example:port/",
        "javascript://localhost/%0aalert(1)",
        "/callback",
        "https:/callback",
        "vscode:callback",
        7,
    ],
)
def test_an_unsafe_redirect_is_not_registered(http, uri):
    reply = register(http, redirect_uris=[uri])

    assert (reply.status_code, reply.json()["error"]) == (400, "invalid_redirect_uri")
    assert not Application.objects.exists()
    assert register(http, redirect_uris=[CALLBACK, uri]).json()["redirect_uris"] == [CALLBACK]
    assert Application.objects.get().redirect_uris == CALLBACK


@pytest.mark.once
@pytest.mark.parametrize(
    ("own", "shown"), [("myeditor://auth/cb", "myeditor://auth"), ("org.app:/cb", "org.app://")]
)
def test_an_apps_own_scheme_works_only_once_the_admin_adds_it(http, alice, settings, own, shown):
    before = register(http, redirect_uris=[own, CALLBACK]).json()
    assert before["redirect_uris"] == [CALLBACK]
    assert App(http, before["client_id"]).connect(alice).ping() == 200
    assert alice.get(App(http, before["client_id"], own).url()).status_code == 400
    assert "OAUTH_REDIRECT_SCHEMES" in register(http, redirect_uris=[own]).text

    settings.OAUTH2_PROVIDER = toolkit_settings(settings.PUBLIC_URL, "", ["org.app", "MyEditor://"])
    app = App(http, redirect_uri=own)

    assert f">{shown}<" in alice.get(app.url()).text
    assert app.consent(alice)["Location"].startswith(f"{own}?code=")
    assert app.connect(alice).ping() == 200
    settings.OAUTH2_PROVIDER = toolkit_settings(settings.PUBLIC_URL, "")
    assert alice.get(app.url()).status_code == 400


@pytest.mark.once
@pytest.mark.parametrize("value", ["app,JavaScript:", "data", "file://", "http", "app://cb", "*"])
def test_a_dangerous_or_malformed_scheme_is_refused(value, monkeypatch):
    monkeypatch.setenv("OAUTH_REDIRECT_SCHEMES", value)
    with pytest.raises(ImproperlyConfigured, match="OAUTH_REDIRECT_SCHEMES"):
        toolkit_settings("http://localhost", "", environment.items("OAUTH_REDIRECT_SCHEMES"))


@pytest.mark.parametrize(
    "body",
    [b"", b"[]", b"{", b"\xff", b"{}", b'{"redirect_uris": "https://a.example/"}', b"[" * 9000],
)
def test_a_malformed_registration_gets_an_oauth_error(http, body):
    reply = http.post("/register", content=body)

    assert reply.status_code == 400
    assert reply.json()["error"] in ("invalid_client_metadata", "invalid_redirect_uri")


def test_a_registration_that_is_nested_too_deeply_gets_an_oauth_error(http):
    body = f'{{"redirect_uris": ["{CALLBACK}"], "x": {"[" * 300}{"]" * 300}}}'

    assert http.post("/register", content=body).json()["error"] == "invalid_client_metadata"


def test_a_name_is_cut_down_to_one_plain_line(http):
    names = [" Two\nlines\x00 \u202eturned ", "x" * 300, {"not": "text"}]

    assert [register(http, client_name=name).json().get("client_name") for name in names] == [
        "Two lines turned",
        "x" * 59 + "…",
        None,
    ]


@pytest.mark.parametrize("method", [None, "client_secret_post"])
def test_a_client_with_a_secret_must_show_it_and_it_is_cheap_to_check(http, alice, method):
    client = register(http, token_endpoint_auth_method=method).json()
    app = App(http, client["client_id"])
    code = sent_back(app.consent(alice))["code"]

    assert client["token_endpoint_auth_method"] == (method or "client_secret_basic")
    assert client["client_secret_expires_at"] == 0
    for wrong in (None, "wrong"):
        assert app.exchange(code, client_secret=wrong).json()["error"] == "invalid_client"
    if method is None:
        http.auth = (client["client_id"], client["client_secret"])
    assert app.exchange(code, client_secret=method and client["client_secret"]).status_code == 200
    stored = Application.objects.get().client_secret
    assert client["client_secret"] not in stored
    assert identify_hasher(stored).decode(stored)["iterations"] == 1


def test_unused_clients_go_after_a_day_and_one_that_was_connected_stays(
    http, connected, admin, clock
):
    register(http)
    connected.post("/revoke", token=connected.tokens["refresh_token"])
    tasks.prune_oauth()
    assert Application.objects.count() == 2

    clock(time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 86_460)))
    tasks.prune_oauth()

    assert Application.objects.get().client_id == connected.client_id


def test_a_flood_of_registrations_pushes_out_only_unused_ones(http, connected, monkeypatch):
    monkeypatch.setattr(clients, "MAX_UNUSED_CLIENTS", 2)

    for name in "abcd":
        register(http, client_name=name).raise_for_status()

    assert sorted(Application.objects.values_list("name", flat=True)) == ["Assistant", "c", "d"]
