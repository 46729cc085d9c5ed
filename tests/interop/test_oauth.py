"""Programs of others connect by URL alone, while a person signs in and consents in Chromium."""

import json
import re
import sys
import time
from contextlib import closing

import pytest
from django.contrib.auth.models import User
from django.utils import timezone
from oauth2_provider.models import AccessToken, RefreshToken
from playwright.sync_api import expect

from tests.harness.client import message
from tests.harness.console import PASSWORD
from tests.harness.oauth import register
from tests.harness.processes import Server
from tests.harness.programs import free_port, wait_until
from tests.interop import peers
from weathermcp.history.models import Record
from weathermcp.keys import issuing
from weathermcp.keys.authentication import known_credentials
from weathermcp.keys.models import ApiKey

pytestmark = [pytest.mark.drill, pytest.mark.once]

SIGN_IN = r"by visiting:\n(http://127\.0\.0\.1:\S+)\n"


@pytest.fixture(scope="module")
def server(database, running_simulator):
    port = free_port()
    settings = {"OAUTH_ENABLED": 1, "PUBLIC_URL": f"http://127.0.0.1:{port}"}
    with closing(Server("--only", "web", port=port, **settings)) as running:
        yield running.ready()


@pytest.fixture(autouse=True)
def alice(clean_slate):
    User.objects.create_user("alice", password=PASSWORD)


def sign_in_and_allow(page, url):
    """Gives the consent page's text."""
    page.goto(url)
    page.get_by_label("Username").fill("alice")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    consent = page.locator(".consent").inner_text()
    page.get_by_role("button", name="Allow").click()
    return consent


def ask(client, city):
    call = {"name": "get_weather", "arguments": {"city": city}}
    client.send(json.dumps(message("tools/call", call)))


def command_of(name, url):
    typescript = (
        "node",
        "--input-type=module",
        "-e",
        (peers.HERE / "oauth_client.mjs").read_text(),
    )
    return {
        "Python SDK": (sys.executable, peers.HERE / "oauth_client.py", url),
        "TypeScript SDK 1": (*typescript, "1", url),
        "TypeScript SDK 2": (*typescript, "2", url),
        "MCP CLI Proxy": ("mcp-remote", url),
    }[name]


@pytest.mark.parametrize(
    "name", ["Python SDK", "TypeScript SDK 1", "TypeScript SDK 2", "MCP CLI Proxy"]
)
def test_a_client_connects_calls_refreshes_and_is_cut_off(server, node, page, name):
    with node.started(*command_of(name, f"{server.url}/mcp")) as client:
        consent = sign_in_and_allow(page, client.next(SIGN_IN)[1])
        assert f"An app that calls itself {name}." in consent
        ask(client, "Oslo")
        client.next("Oslo, ")
        assert Record.objects.get(place__startswith="Oslo").key.name == f"alice via {name}"

        first = AccessToken.objects.get()
        AccessToken.objects.update(expires=timezone.now())
        known_credentials.invalidate()
        time.sleep(2)
        ask(client, "Mumbai")
        client.next("Mumbai, ")
        assert AccessToken.objects.get().token_checksum != first.token_checksum
        assert RefreshToken.objects.count() == 2

        page.goto(f"{server.url}/accounts/")
        page.get_by_role("button", name="Disconnect").click()
        expect(page.get_by_text("No assistant is connected.")).to_be_visible()
        ask(client, "Chennai")
        client.next(SIGN_IN)
        assert "Chennai, " not in client.output
        assert not AccessToken.objects.exists()


def test_mcp_remote_reports_a_pause_and_needs_no_new_consent_after_it(server, node, page):
    with node.started("mcp-remote", f"{server.url}/mcp") as client:
        sign_in_and_allow(page, client.next(SIGN_IN)[1])
        ask(client, "Oslo")
        client.next("Oslo, ")

        for paused, printed in [(True, "This connection is paused"), (False, "Mumbai, ")]:
            issuing.update(ApiKey.objects.get(), {"paused": paused})
            time.sleep(2)
            ask(client, "Mumbai")
            client.next(printed)


def test_the_conformance_suites_authorization_scenarios_pass(server, node, page, tmp_path):
    client = register(server.http, redirect_uris=["http://127.0.0.1/callback"]).json()
    options = ("--url", server.url, "--client-id", client["client_id"], "-p", str(free_port()))
    with node.started("conformance", "authorization", *options, "-o", tmp_path) as suite:
        sign_in_and_allow(page, suite.next(rf"({re.escape(server.url)}/authorize\?\S+)\s")[1])
        wait_until(lambda: suite.process.poll() is not None, 60)
        assert suite.process.returncode == 0, suite.output
    assert "authorization-server-metadata-endpoint: 2 passed, 0 failed" in suite.output
    assert "authorization-code-grant: 1 passed, 0 failed" in suite.output
