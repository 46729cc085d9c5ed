"""An admin's narrowing or expiry of a connection holds for its person and its client."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.utils import timezone

from tests.harness.console import inputs_of, logged_in, opened
from tests.harness.oauth import App, allow
from tests.harness.sign_in import trail_of
from weathermcp.accounts import tasks
from weathermcp.keys.models import ApiKey

BOTH = ["weather", "finance"]


@pytest.fixture
def key(app, alice, admin):
    allow(admin, "alice", scopes=[*BOTH, "news"])
    app.connect(alice, BOTH)
    return ApiKey.objects.get()


def edit(admin, key, **edits):
    return opened(admin, f"/admin/keys/apikey/{key.pk}/change/")(**edits)


def lift_button(admin, key):
    """Return a function that presses the restriction's Lift button in a given browser."""
    page = admin.get(f"/admin/auth/user/{key.person_id}/connections/")
    url, form = re.search(r'action="([^"]+/lift/)"', page.text)[1], inputs_of(page)
    return lambda browser: browser.post(url, form, follow=True)


def has_weather(app):
    return "get_weather" in app.mcp.tool_names()


@pytest.mark.parametrize("then", ["nothing", "disconnect", "revoke", "delete"])
def test_a_narrowing_outlasts_the_connection(app, key, alice, admin, clock, then):
    edit(admin, key, scopes=["finance"])
    {
        "nothing": lambda: None,
        "disconnect": lambda: alice.post(f"/accounts/connections/{key.pk}/end/"),
        "revoke": lambda: admin.post(f"/admin/keys/apikey/{key.pk}/revoke/"),
        "delete": lambda: admin.post(f"/admin/keys/apikey/{key.pk}/delete/", {"post": "yes"}),
    }[then]()
    clock((timezone.now() + timedelta(days=2)).isoformat())
    tasks.prune_oauth()

    app.connect(alice, [*BOTH, "news"])

    assert app.tokens["scope"] == "finance"
    assert ApiKey.objects.get(revoked_at=None).scopes == ["finance"]
    assert "An admin has limited this app" in alice.get(app.url()).text
    # A 403 would send the client to a consent page that cannot help.
    assert "weather scope" in app.mcp.refusal("get_weather", city="Oslo")


def test_a_narrowing_binds_no_other_person_or_client(app, key, alice, admin, http):
    edit(admin, key, scopes=["finance"])

    assert has_weather(App(http).connect(alice))
    assert has_weather(app.connect(logged_in(User.objects.create(username="bob"))))
    for page in (f"auth/user/{key.person_id}/connections", f"keys/apikey/{key.pk}/change"):
        assert "allowance is what limits every client" in admin.get(f"/admin/{page}/").text


def test_neither_the_persons_own_choice_nor_another_edit_is_a_narrowing(app, key, alice, admin):
    app.connect(alice, ["finance"])
    edit(admin, key, note="For invoices")

    assert has_weather(app.connect(alice, BOTH))


@pytest.mark.parametrize("route", ["command", "open form"])
def test_a_narrowing_holds_though_the_person_had_given_no_more(app, key, alice, admin, route):
    tab = opened(admin, f"/admin/keys/apikey/{key.pk}/change/")
    app.connect(alice, ["finance"])

    if route == "command":
        call_command("keys", "update", key.name, "--scope", "finance")
    else:
        tab(scopes=["finance"])

    assert trail_of(admin)[0][2:] == ("restrict", key.name)
    assert not has_weather(app.connect(alice, BOTH))


def test_an_expiry_passes_to_the_next_connection_and_then_bars_consent(app, key, alice, clock):
    ends = timezone.now() + timedelta(hours=1)
    call_command("keys", "update", key.name, "--expires", ends.isoformat())
    alice.post(f"/accounts/connections/{key.pk}/end/")

    assert app.connect(alice).ping() == 200
    clock((ends + timedelta(seconds=1)).isoformat())
    assert (app.ping(), app.refresh().status_code) == (401, 400)
    assert "An admin let this app connect only until" in app.consent(alice, BOTH).text

    call_command("keys", "update", key.name, "--expires", "never")
    assert app.connect(alice).ping() == 200


@pytest.mark.parametrize("is_disconnected", [False, True])
def test_an_admin_lifts_both_and_an_operator_cannot(
    app, key, alice, admin, operator, is_disconnected
):
    edit(admin, key, scopes=["finance"], expires_at_0="2020-01-01")
    if is_disconnected:
        alice.post(f"/accounts/connections/{key.pk}/end/")
    page = admin.get(f"/admin/auth/user/{key.person_id}/connections/").text
    assert ("Only finance" in page, "2020-01-01" in page) == (True, True)
    assert lift_button(admin, key)(operator).status_code == 403

    assert "Only finance" not in lift_button(admin, key)(admin).text

    assert trail_of(admin)[0] == ("admin", "console", "lift restriction", "alice")
    assert has_weather(app.connect(alice, BOTH))


def test_an_old_tab_does_not_lift_what_it_did_not_show(app, key, admin):
    edit(admin, key, scopes=["finance"])
    old_tab = lift_button(admin, key)
    edit(admin, key, expires_at_0="2020-01-01")

    assert "changed after you opened this page" in old_tab(admin).text
    assert app.ping() == 401


def test_a_tool_list_outlasts_the_connection_until_it_is_lifted(app, key, alice, admin):
    edit(admin, key, tools=["get_weather", "get_exchange_rate"])
    alice.post(f"/accounts/connections/{key.pk}/end/")

    app.connect(alice, ["weather"])

    assert app.mcp.tool_names() == ["get_weather"]
    assert "call only get_exchange_rate, get_weather" in alice.get(app.url()).text
    assert "Tools: only get_exchange_rate, get_weather" in alice.get("/accounts/").text
    # She could grant either scope, but only for the listed tool would that help.
    assert app.mcp.call("get_exchange_rate").status_code == 403
    assert "not on this client's tool list" in app.mcp.refusal("get_news")
    lift_button(admin, key)(admin)
    assert len(app.mcp.tool_names()) == 13
