"""The scenario's people: their OAuth connections, company sign-in and second factors."""

import re
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx
from filelock import FileLock
from oidc_provider_mock import run_server_in_thread

from tests.harness.oauth import App, register, ticked
from tests.harness.sign_in import CODE, COMPANY, LOGIN, SET_UP, code_of, recovery_codes_on
from tests.releases import console

# A company account is tied to its issuer's URL, so the provider must come back on the same port.
COMPANY_PORT = 28761
SETTINGS = {
    "OAUTH_ENABLED": "1",
    "PUBLIC_URL": "http://127.0.0.1:8000",  # Tokens name it. Nothing is sent to it.
    "OIDC_ISSUER": f"http://localhost:{COMPANY_PORT}",
    "OIDC_CLIENT_ID": "weather",
    "OIDC_CLIENT_SECRET": "made-up-client-secret",
    "OIDC_ALLOWED_DOMAINS": "example.org",
}
LEAVER = "leaver@example.org"  # An admin deletes this account.
PASSWORD = "made-up password of a person"
PEOPLE = f"""
from django.contrib.auth.models import User
for name in ("alice", "bob", "careful"):
    User.objects.create_user(name, password={PASSWORD!r})
"""


@contextmanager
def company_provider():
    lock = FileLock(Path(tempfile.gettempdir(), f"weathermcp-tests-{COMPANY_PORT}.lock"))
    with lock, run_server_in_thread(COMPANY_PORT) as provider:
        try:
            yield
        finally:
            provider.socket.close()


def play(install, server, boss):
    """Return the secrets that `read_back` needs."""
    install.python(PEOPLE)
    with (
        console.browser(server) as alice,
        console.browser(server) as bob,
        console.browser(server) as ann,
        console.browser(server) as careful,
    ):
        for name, visitor in (("alice", alice), ("bob", bob), ("careful", careful)):
            console.submit(visitor, LOGIN, login=name, password=PASSWORD)
        _sign_in_at_the_company(ann).raise_for_status()
        with console.browser(server) as leaver:
            _sign_in_at_the_company(leaver, LEAVER).raise_for_status()
        console.submit(boss, f"{_page_of(boss, LEAVER)}delete/", post="yes").raise_for_status()
        _allow(
            boss, "alice", scopes=["weather", "finance"], team="Travel", per_minute=60, per_day=0
        )

        apps = {
            name: _connect(server, visitor, name)
            for name, visitor in {
                **dict.fromkeys(["plain", "refreshed", "narrowed", "restricted", "revoked"], alice),
                "paused": bob,
                "company": ann,
            }.items()
        }
        apps["refreshed"].refresh().raise_for_status()
        for app in apps.values():
            app.mcp.answer("get_weather", city="London")
        install.run("keys", "update", "alice via narrowed", "--scope", "weather")
        install.run("keys", "update", "alice via restricted", "--tool", "get_weather")
        install.run("keys", "revoke", "alice via restricted")
        install.run("keys", "revoke", "alice via revoked")
        install.run("keys", "pause", "bob via paused")
        _consent(alice, App(server.http, client_name="unfinished"))  # Its code is never used.
        confidential = register(server.http, token_endpoint_auth_method="client_secret_post").json()

        page = careful.get(SET_UP)
        secret = re.search(r"secret=(\w+)", page.text)[1]
        form = console.hidden_fields(page) | {"code": code_of(secret)}
        used, unused, *_ = recovery_codes_on(careful.post(SET_UP, data=form))
        assert _sign_in_with_a_code(server, used) == "careful"
        return {
            "sessions": {"alice": alice.cookies["sessionid"], "ann": ann.cookies["sessionid"]},
            "connections": {
                name: {"client_id": app.client_id, "tokens": app.tokens}
                for name, app in apps.items()
            },
            "confidential_client": {
                name: confidential[name] for name in ("client_id", "client_secret")
            },
            "leaver": LEAVER,
            "second_factor": secret,
            "recovery_codes": {"used": used, "unused": unused},
        }


def read_back(server, plan):
    codes = {"wrong": "000000", "app": code_of(plan["second_factor"])} | plan["recovery_codes"]
    seen = {
        "connections": {
            name: _powers(server, **stored) for name, stored in plan["connections"].items()
        },
        "codes": {name: _sign_in_with_a_code(server, code) for name, code in codes.items()},
    }
    for name, session in plan["sessions"].items():
        with console.browser(server, session) as visitor:
            seen[name] = {"is": _who(visitor), "console": console.visit(visitor, "/admin/")}
    with console.browser(server, plan["sessions"]["alice"]) as alice:
        client = plan["confidential_client"]
        app = App(server.http, client["client_id"])
        seen["client_secret"] = [
            app.exchange(_consent(alice, app), client_secret=secret).status_code
            for secret in ("wrong", client["client_secret"])
        ]
        if "leaver" in plan:  # Format 2 has neither restrictions nor deleted identities.
            seen["restricted"] = _tools_after_reconnecting(server, alice, plan)
            with console.browser(server) as leaver:
                assert "was deleted" in _sign_in_at_the_company(leaver, plan["leaver"]).text
    with console.browser(server) as ann:
        _sign_in_at_the_company(ann).raise_for_status()
        return seen | {"back_from_the_company": _who(ann)}


def _tools_after_reconnecting(server, alice, plan):
    """An admin's restriction outlasts the connection that it was set on."""
    app = App(server.http, plan["connections"]["restricted"]["client_id"])
    app.exchange(_consent(alice, app)).raise_for_status()
    return app.mcp.tool_names()


def _who(visitor):
    """The name on the person's own page, or None if nobody is signed in."""
    page = visitor.get("/accounts/")
    names = re.findall(r"\b(alice|careful|ann@example\.org)\b", page.text)
    return names[0] if page.url.path == "/accounts/" else None


def _sign_in_at_the_company(visitor, email="ann@example.org"):
    subject = "1" if email == "ann@example.org" else "2"
    with httpx.Client(base_url=SETTINGS["OIDC_ISSUER"], trust_env=False) as provider:
        claims = {"email": email, "email_verified": True}
        provider.put(f"/users/{subject}", json=claims).raise_for_status()
        form = console.hidden_fields(visitor.get(LOGIN))
        there = visitor.post(COMPANY, data=form, follow_redirects=False).headers["Location"]
        back = provider.post(there, data={"sub": subject}).headers["Location"]
    return visitor.get(urlsplit(back)._replace(scheme="", netloc="").geturl())


def _sign_in_with_a_code(server, code):
    with console.browser(server) as visitor:
        asked = console.submit(visitor, LOGIN, login="careful", password=PASSWORD)
        assert asked.url.path == CODE
        console.submit(visitor, CODE, code=code)
        return _who(visitor)


def _page_of(boss, name):
    listing = boss.get("/admin/auth/user/").text
    return re.search(rf'href="(/admin/auth/user/\d+/)change/"[^>]*>{name}<', listing)[1]


def _allow(boss, name, **terms):
    assert "Saved" in console.submit(boss, f"{_page_of(boss, name)}connections/", **terms).text


def _consent(visitor, app):
    """Return the authorization code."""
    page = visitor.get(app.url(scope="weather finance"))
    form = console.hidden_fields(page) | {"allow": "true", "scopes": ticked(page)}
    back = visitor.post(page.url, data=form, follow_redirects=False).headers["Location"]
    return dict(parse_qsl(urlsplit(back).query))["code"]


def _connect(server, visitor, client_name):
    app = App(server.http, client_name=client_name)
    app.exchange(_consent(visitor, app)).raise_for_status()
    return app


def _powers(server, client_id, tokens):
    app = App(server.http, client_id)
    app.tokens = tokens
    tools = app.mcp.rpc("tools/list").json().get("result", {"tools": []})["tools"]
    return {
        "call": app.ping(),
        "finance": "get_exchange_rate" in {tool["name"] for tool in tools},
        "refresh": app.refresh().status_code,
        "call_after_refresh": app.ping(),
    }
