"""A connection is accounted for like a key, and a person sees only their own."""

import json
import re
import time

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from oauth2_provider.models import AccessToken, RefreshToken

from tests.harness.console import logged_in, opened
from tests.harness.keys import keys
from tests.harness.oauth import App, allow, sent_back
from weathermcp.history.models import Record
from weathermcp.keys.models import ApiKey

pytestmark = pytest.mark.usefixtures("oauth")

KEYS = "/admin/keys/apikey/"


@pytest.fixture
def api(http, make_key):
    headers = {"Authorization": f"Bearer {make_key('robot', scopes=['admin:write'])}"}
    return lambda method, path, **body: http.request(
        method, f"/api/v1/{path}", headers=headers, json=body or None
    )


def newest():
    return ApiKey.objects.exclude(person=None).latest("pk")


def weather(app):
    return app.mcp.call("get_weather", city="Oslo")


def disconnect(browser, key):
    return browser.post(f"/accounts/connections/{key.pk}/end/", follow=True)


def test_consent_makes_a_key_with_both_names_that_has_history_and_usage(app, alice, admin, api):
    allow(admin, "alice", team="Travel")

    weather(app.connect(alice))

    key = api("GET", f"keys/{newest().pk}").json()
    assert (key["name"], key["team"], key["state"]) == ("alice via Assistant", "Travel", "active")
    assert key["scopes"] == ["preferences", "watches", "weather"]
    assert (key["per_minute"], key["per_day"]) == (120, 10_000)
    record = Record.objects.get(tool="get_weather")
    assert (record.key_id, record.key_name, record.team) == (key["id"], key["name"], "Travel")
    (row,) = api("GET", "usage?by=key").json()["items"]
    assert (row["name"], row["calls"]) == ("alice via Assistant", 1)
    entry = api("GET", "audit").json()["items"][0]
    assert (entry["actor"], entry["action"]) == ("alice", "connect")
    assert "calls itself <q><bdi>Assistant" in admin.get(f"{KEYS}{key['id']}/change/").text


def test_the_same_client_keeps_its_connection_and_a_namesake_gets_its_own(connected, alice, http):
    first_device = connected.mcp

    connected.connect(alice)
    App(http).connect(alice)

    assert first_device.rpc("ping").status_code == connected.ping() == 200
    assert [key.name for key in ApiKey.objects.all()] == [
        "alice via Assistant",
        "alice via Assistant (2)",
    ]


def test_the_longest_names_fit(http):
    person = logged_in(User.objects.create(username="p" * 150))
    host = ".".join(["h" * 60] * 4)

    for _ in range(2):
        app = App(http, redirect_uri=f"https://{host}/", client_name=None)
        assert app.connect(person).ping() == 200


@pytest.mark.parametrize("set_on", ["the person", "a connection"])
def test_connecting_again_does_not_reset_a_persons_limits(
    connected, alice, admin, api, http, far_from_midnight, set_on
):
    second = App(http, client_name="Second").connect(alice)
    if set_on == "the person":
        allow(admin, "alice", per_day=3)
    else:
        api("PATCH", f"keys/{newest().pk}", per_day=3).raise_for_status()
    assert [weather(app).status_code for app in (connected, second) * 2] == [200, 200, 200, 429]

    for key in ApiKey.objects.exclude(person=None):
        disconnect(alice, key)

    for app in (connected, App(http, client_name="Third")):
        refused = weather(app.connect(alice))
        assert refused.status_code == 429
        assert "This account is over its limit of 3 calls a day" in refused.text
    bob = logged_in(User.objects.create(username="bob"))
    assert weather(connected.connect(bob)).status_code == 200


def test_a_person_near_their_limit_gets_one_notice(
    connected, alice, admin, http, far_from_midnight
):
    second = App(http, client_name="Second").connect(alice)
    allow(admin, "alice", per_day=2)
    assert [weather(app).status_code for app in (connected, second)] == [200, 200]

    assert admin.get("/admin/").text.count("The account alice has used 2 of its 2 calls") == 1


@pytest.mark.drill
def test_every_way_of_ending_reaches_another_process_within_two_seconds(alice, api, http, serve):
    server = serve("--only", "web", OAUTH_ENABLED=1, PUBLIC_URL="http://localhost")
    bob = User.objects.create(username="bob")
    apps = [App(http, client_name=name).connect(alice) for name in ("a", "b", "c", "d", "spared")]
    apps.append(App(http).connect(logged_in(bob)))
    keys = {key.name: key for key in ApiKey.objects.all()}

    def statuses():
        clients = (server.client(app.tokens["access_token"]) for app in apps)
        return [client.rpc("ping").status_code for client in clients]

    server.ready()
    assert statuses() == [200] * 6
    disconnect(alice, keys["alice via a"])
    api("POST", f"keys/{keys['alice via b'].pk}/revoke").raise_for_status()
    api("PATCH", f"keys/{keys['alice via c'].pk}", paused=True).raise_for_status()
    time.sleep(2)
    assert statuses() == [401, 401, 403, 200, 200, 200]
    apps[3].post("/revoke", token=apps[3].tokens["refresh_token"]).raise_for_status()
    time.sleep(2)
    assert statuses()[3:] == [401, 200, 200]
    bob.is_active = False
    bob.save()
    time.sleep(2)
    assert statuses()[4:] == [200, 401]


def test_a_paused_connection_is_refused_and_cannot_be_got_round(connected, alice, api, http):
    key = newest()
    assert connected.ping() == 200

    api("PATCH", f"keys/{key.pk}", paused=True)

    assert "This connection is paused" in connected.mcp.rpc("ping").text
    assert (connected.refresh().status_code, connected.ping()) == (200, 403)
    for app in (connected, App(http, client_name="Another")):
        assert "An admin has paused your connection" in app.consent(alice, ["weather"]).text
    api("PATCH", f"keys/{key.pk}", paused=False)
    assert connected.ping() == 200


def test_ending_a_paused_connection_does_not_lift_the_pause(connected, alice, api):
    key = newest()
    api("PATCH", f"keys/{key.pk}", paused=True)

    disconnect(alice, key)

    assert "An admin has paused" in connected.consent(alice, ["weather"]).text
    api("PATCH", f"keys/{key.pk}", paused=False)
    assert (connected.ping(), connected.refresh().status_code) == (401, 400)


@pytest.mark.parametrize("how", ["disconnect", "revoke", "delete"])
def test_an_ended_connections_tokens_stay_dead_after_a_new_consent(
    connected, alice, admin, http, how
):
    key, code = newest(), sent_back(connected.consent(alice))["code"]
    if how != "delete":  # One with history cannot be deleted.
        assert connected.ping() == 200

    {
        "disconnect": lambda: disconnect(alice, key),
        "revoke": lambda: admin.post(f"{KEYS}{key.pk}/revoke/"),
        "delete": lambda: admin.post(f"{KEYS}{key.pk}/delete/", {"post": "yes"}),
    }[how]()

    for _ in ("before the new consent", "after it"):
        refused = connected.mcp.rpc("ping")
        assert refused.status_code == 401
        assert "resource_metadata" in refused.headers["WWW-Authenticate"]
        assert connected.refresh().status_code == connected.exchange(code).status_code == 400
        assert App(http, connected.client_id).connect(alice).ping() == 200


def test_deactivating_a_person_ends_their_connections_for_good(connected, admin):
    page = f"/admin/auth/user/{newest().person_id}/change/"
    assert connected.ping() == 200

    opened(admin, page)(is_active=[])
    assert (connected.ping(), newest().state) == (401, "revoked")
    assert not AccessToken.objects.exists()
    assert not RefreshToken.objects.exists()

    opened(admin, page)(is_active="on")
    assert (connected.ping(), connected.refresh().status_code) == (401, 400)


def test_deleting_a_person_ends_their_connections_and_keeps_the_history(connected, admin):
    key = newest()
    weather(connected)

    admin.post(f"/admin/auth/user/{key.person_id}/delete/", {"post": "yes"})

    assert not User.objects.filter(username="alice").exists()
    assert (connected.ping(), ApiKey.objects.get().state) == (401, "revoked")
    assert Record.objects.get(tool="get_weather").key_name == "alice via Assistant"
    assert "a user who has been deleted" in admin.get(f"{KEYS}{key.pk}/change/").text


def test_a_revoked_connection_cannot_be_revived_beside_its_successor(connected, alice, api):
    old = newest()
    api("POST", f"keys/{old.pk}/revoke")
    connected.connect(alice)

    assert api("PATCH", f"keys/{old.pk}", expires_at=None).status_code == 409
    disconnect(alice, old)
    assert connected.ping() == 200


def test_a_scope_that_an_admin_takes_away_leaves_every_token(app, alice, admin, settings):
    settings.OPENAI_API_KEY = "made-up"
    allow(admin, "alice", scopes=["weather", "vector_stores:read"])
    assert (
        "vector-store-list"
        in app.connect(alice, scope="weather vector_stores:read").mcp.tool_names()
    )

    allow(admin, "alice", scopes=["weather"])

    assert "vector-store-list" not in app.mcp.tool_names()
    assert app.mcp.refusal("vector-store-list") == (
        "This needs the vector_stores:read scope, which the connection lacks. "
        "Once an admin lets you allow it, connect again."
    )


def test_a_scope_that_the_person_could_grant_is_asked_for_with_a_403(connected, alice, admin):
    allow(admin, "alice", scopes=["weather", "vector_stores:read"])

    reply = connected.mcp.call("vector-store-list")

    assert reply.status_code == 403
    assert reply.headers["WWW-Authenticate"].startswith('Bearer error="insufficient_scope", ')
    assert reply.headers["WWW-Authenticate"].endswith('scope="vector_stores:read weather"')
    connected.connect(alice, scope="vector_stores:read weather")
    assert connected.mcp.call("vector-store-list").status_code == 200


def test_an_admin_cannot_turn_a_connection_into_more_than_was_consented_to(connected, admin, api):
    key = newest()

    widened = api("PATCH", f"keys/{key.pk}", scopes=["weather", "admin:write"])
    rotated = api("POST", f"keys/{key.pk}/rotate")

    assert (widened.status_code, rotated.status_code) == (422, 409)
    assert admin.get(f"{KEYS}{key.pk}/rotate/").status_code == 404
    assert (newest().scopes, newest().digest) == (["preferences", "watches", "weather"], "")


def test_a_person_sees_and_ends_their_own_connections_alone(connected, alice, http):
    bob = logged_in(User.objects.create(username="bob"))
    his = App(http, client_name="<b>Bobs</b>").connect(bob)
    for app in (connected, connected, his):
        weather(app)
    connected.mcp.call("get_weather")

    assert disconnect(alice, newest()).status_code == 404
    hers, his_page = alice.get("/accounts/").text, bob.get("/accounts/").text

    assert "3 requests in 30 days, of which 1 failed" in hers
    assert "Bobs" not in hers
    assert "&lt;b&gt;Bobs" in his_page
    assert "Assistant" not in his_page
    assert his.ping() == 200
    assert "Ended connections" in disconnect(bob, newest()).text
    assert (his.ping(), connected.ping()) == (401, 200)


@pytest.mark.once
def test_the_console_has_no_page_of_the_toolkits_and_operators_set_no_allowance(admin, operator):
    for model in ("application", "accesstoken", "refreshtoken", "grant", "idtoken"):
        assert admin.get(f"/admin/oauth2_provider/{model}/").status_code == 404
    own_page = f"/admin/auth/user/{User.objects.get(username='operator').pk}/connections/"
    assert operator.post(own_page, {"scopes": "vector_stores:write"}).status_code == 403


def test_the_lists_of_keys_make_no_query_for_each_connection(app, admin, api, make_key):
    def connect(name):
        return app.connect(logged_in(User.objects.create(username=name)), ["weather", "watches"])

    def queries_of(read):
        with CaptureQueriesContext(connection) as queries:
            read()
        return len(queries)

    def queries_of_each_list():
        lists = (
            lambda: admin.get(KEYS),
            lambda: admin.get(KEYS, {"state": "active"}),
            lambda: api("GET", "keys"),
            lambda: call_command("keys", "list"),
        )
        # The fewest of three, since now and then a request also fills or checks a cache.
        return [min(queries_of(read) for _ in range(3)) for read in lists]

    connect("ann").ping()
    with_one = queries_of_each_list()
    connect("bob").post("/revoke", token=app.tokens["refresh_token"])
    connect("cy")
    allow(admin, "cy", scopes=["watches"])
    make_key("plain")
    assert queries_of_each_list() == with_one

    page = admin.get(KEYS, {"kind": "connection"}).text
    cells = re.findall(r'<td class="field-(?:status|allowed)">(?:<span[^>]*>)?([^<]*)', page)
    assert cells == [
        *("Active", "watches, weather"),
        *("Signed out", "watches, weather"),
        *("Active", "watches"),
    ]


def test_the_api_and_the_command_say_when_a_connection_has_no_token(app, alice, api, capsys):
    def said():
        key = api("GET", f"keys/{newest().pk}").json()
        call_command("keys", "list")
        listed = capsys.readouterr().out.partition("(connection)")[2].split()[0]
        return key["state"], key["status"], listed

    app.connect(alice)
    assert said() == ("active", "active", "active")
    app.post("/revoke", token=app.tokens["refresh_token"]).raise_for_status()
    assert said() == ("active", "signed-out", "signed-out")


def test_the_command_goes_by_the_tokens_in_a_shell_with_no_oauth_settings(app, alice, settings):
    def listed():
        output, remarks = keys("list --json")
        return [key["status"] for key in json.loads(output)], "OAUTH_ENABLED is off" in remarks

    app.connect(alice).post("/revoke", token=app.tokens["refresh_token"]).raise_for_status()
    app.connect(logged_in(User.objects.create(username="bob")))
    assert listed() == (["signed-out", "active"], False)
    settings.PUBLIC_URL = "https://moved.example"
    assert listed() == (["signed-out", "signed-out"], False)
    settings.OAUTH_ENABLED, settings.PUBLIC_URL = False, ""
    assert listed() == (["signed-out", "active"], True)
