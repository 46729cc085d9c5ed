"""Codes and tokens: their exchange, refresh, revocation and storage, and the routes' limits."""

import base64
import hashlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from copy import copy
from datetime import timedelta

import httpx
import pytest
from django.contrib.auth.models import User
from django.core import serializers
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant, RefreshToken

from tests.harness.client import Client, message
from tests.harness.oauth import App, register, sent_back
from tests.harness.programs import wait_until
from weathermcp.accounts import tasks
from weathermcp.accounts.oauth import request_filters
from weathermcp.audit import trail
from weathermcp.gateway import middleware
from weathermcp.keys.models import ApiKey
from weathermcp.storage import memory
from weathermcp.storage.models import Counter
from weathermcp.wsgi import application

pytestmark = pytest.mark.usefixtures("oauth")


def error_of(reply):
    return reply.status_code, reply.json()["error"]


def from_address(address):
    transport = httpx.WSGITransport(application, remote_addr=address)
    return httpx.Client(transport=transport, base_url="http://localhost")


def test_a_token_calls_a_tool(connected):
    assert connected.mcp.answer("get_weather", city="Oslo")["place"]["name"] == "Oslo"
    assert (connected.tokens["token_type"], connected.tokens["expires_in"]) == ("Bearer", 28_800)


def test_a_cached_call_with_a_token_reads_no_table(connected, monkeypatch):
    connected.mcp.answer("get_weather", city="Oslo")
    monkeypatch.setattr(memory, "SYNC_SECONDS", 3600)
    monkeypatch.setattr("weathermcp.keys.limits.TRUSTED_SECONDS", 3600)

    with CaptureQueriesContext(connection) as queries:
        connected.mcp.answer("get_weather", city="Oslo")

    assert queries.captured_queries == []


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_verifier": "x" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "https://assistant.example/other"}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"client_id": "nul\0"}, "invalid_client"),
    ],
)
def test_a_code_needs_all_that_it_was_asked_for_with(app, alice, changes, error):
    code = sent_back(app.consent(alice))["code"]

    assert app.exchange(code, **changes).json()["error"] == error
    assert not AccessToken.objects.exists()


def test_a_code_works_once_for_its_own_client_within_a_minute(app, alice, http, clock):
    code, late = (sent_back(app.consent(alice))["code"] for _ in range(2))

    assert error_of(App(http).exchange(code)) == (400, "invalid_grant")
    assert app.exchange(code).status_code == 200
    assert error_of(app.exchange(code)) == (400, "invalid_grant")
    clock((timezone.now() + timedelta(seconds=61)).isoformat())
    assert error_of(app.exchange(late)) == (400, "invalid_grant")


def test_codes_and_tokens_are_stored_as_digests(connected, alice):
    code = sent_back(connected.consent(alice))["code"]
    rows = [*Grant.objects.all(), *AccessToken.objects.all(), *RefreshToken.objects.all()]
    stored = serializers.serialize("json", rows)

    for secret in (code, connected.tokens["access_token"], connected.tokens["refresh_token"]):
        digest = hashlib.sha256(secret.encode()).hexdigest()
        assert secret not in stored
        assert digest in stored
        assert Client(connected.http, digest).rpc("ping").status_code == 401
        assert connected.exchange(digest).status_code == 400


def test_a_token_works_only_at_mcp_and_only_in_the_header(connected, http):
    token, ping = connected.tokens["access_token"], message("ping")
    assert connected.ping() == 200

    replies = [
        http.post(f"/mcp/{token}", json=ping),
        http.post(f"/mcp?access_token={token}", json=ping),
        http.post("/mcp", json=ping, headers={"X-API-Key": token}),
        Client(http, connected.tokens["refresh_token"]).rpc("ping"),
        http.get("/metrics", headers={"Authorization": f"Bearer {token}"}),
        http.get("/api/v1/keys", headers={"Authorization": f"Bearer {token}"}),
    ]

    assert [reply.status_code for reply in replies] == [401] * 6


@pytest.mark.parametrize(
    "spoiled",
    [
        {"resource": []},
        {"resource": ["http://localhost"]},
        {"resource": ["https://other.example/mcp"]},
        {"user": None},
        {"application": None},
    ],
)
def test_a_token_that_the_toolkit_alone_would_pass_is_refused(connected, spoiled):
    AccessToken.objects.update(**spoiled)

    assert connected.ping() == 401


def test_a_person_deactivated_behind_djangos_back_has_no_token_either(connected, alice):
    code = sent_back(connected.consent(alice))["code"]
    User.objects.update(is_active=False)

    assert connected.ping() == 401
    assert error_of(connected.refresh()) == error_of(connected.exchange(code))
    assert error_of(connected.refresh()) == (400, "invalid_grant")


def test_after_a_move_to_another_address_people_connect_again(connected, settings):
    settings.PUBLIC_URL = "http://127.0.0.1"

    assert connected.ping() == 401
    assert error_of(connected.refresh(resource="http://127.0.0.1/mcp")) == (400, "invalid_grant")


@pytest.mark.once
@pytest.mark.parametrize("typed", ["http://localhost/mcp/", "HTTP://LOCALHOST:80/mcp", None])
def test_the_resource_may_be_spelled_another_way_or_left_out(app, alice, typed):
    code = sent_back(app.consent(alice, resource=typed))["code"]

    assert app.exchange(code, resource="http://localhost/mcp").status_code == 200
    assert app.refresh(resource=typed).status_code == app.ping() == 200


def test_a_token_lasts_eight_hours_and_its_refresh_token_thirty_days_more(connected, clock):
    start = timezone.now()

    clock((start + timedelta(hours=7, minutes=59)).isoformat())
    assert connected.ping() == 200
    clock((start + timedelta(hours=8, minutes=1)).isoformat())
    expired = connected.mcp.rpc("ping")
    assert expired.status_code == 401
    assert expired.headers["WWW-Authenticate"].startswith('Bearer error="invalid_token", resource_')
    clock((start + timedelta(days=30)).isoformat())
    tasks.prune_oauth()
    assert connected.refresh().status_code == connected.ping() == 200
    clock((start + timedelta(days=61)).isoformat())
    assert error_of(connected.refresh()) == (400, "invalid_grant")


def test_a_refresh_ends_the_old_access_token(connected):
    old_client = connected.mcp
    assert connected.ping() == 200

    assert connected.refresh().headers["Cache-Control"].count("no-store") == 1

    assert (old_client.rpc("ping").status_code, connected.ping()) == (401, 200)


@pytest.mark.parametrize("refreshes", [1, 2])
def test_a_second_use_within_a_minute_gets_a_pair_of_its_own(connected, clock, refreshes):
    twin, start = copy(connected), timezone.now()
    for _ in range(refreshes):
        connected.refresh().raise_for_status()

    clock((start + timedelta(seconds=55)).isoformat())
    assert twin.refresh().json()["scope"] == "weather preferences watches"

    stored = serializers.serialize(
        "json", [*AccessToken.objects.all(), *RefreshToken.objects.all()]
    )
    assert "wmcp" not in stored
    assert twin.ping() == connected.ping() == 200
    clock((start + timedelta(days=1)).isoformat())
    tasks.prune_oauth()
    for app in (connected, twin, connected):
        assert app.refresh().status_code == app.ping() == 200


@pytest.mark.parametrize("later", [timedelta(seconds=61), timedelta(days=1), timedelta(days=29)])
def test_a_later_use_ends_the_connection_and_the_trail_says_why(
    connected, alice, http, clock, later
):
    other, spent = App(http, client_name="Other").connect(alice), connected.tokens["refresh_token"]
    connected.refresh()
    start = timezone.now()
    clock((start + timedelta(seconds=30)).isoformat())
    connected.refresh(refresh_token=spent).raise_for_status()  # The minute does not start again.
    clock((start + later).isoformat())
    tasks.prune_oauth()
    assert error_of(other.refresh(refresh_token=spent)) == (400, "invalid_grant")
    assert connected.refresh().status_code == connected.ping() == 200

    assert error_of(connected.refresh(refresh_token=spent)) == (400, "invalid_grant")

    assert (connected.ping(), connected.refresh().status_code) == (401, 400)
    assert other.refresh().status_code == other.ping() == 200
    key = ApiKey.objects.get(name="alice via Assistant")
    why = trail.change_of(trail.entries_about(key).latest("pk"))
    assert (key.state, why.actor, why.action) == ("revoked", "the server", "refresh token reused")


def test_a_reuse_does_not_lift_a_pause(connected, alice, clock):
    spent = connected.tokens["refresh_token"]
    connected.refresh()
    ApiKey.objects.update(paused=True)
    clock((timezone.now() + timedelta(hours=1)).isoformat())

    connected.refresh(refresh_token=spent)

    assert connected.refresh().status_code == 400
    assert "An admin has paused" in connected.consent(alice, ["weather"]).text


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_revoked_pair_gets_no_minute_of_grace(connected, kind):
    first, twin = copy(connected), copy(connected)
    assert connected.refresh().status_code == twin.refresh().status_code == 200
    connected.post("/revoke", token=first.tokens[kind])  # It is spent, so this ends nothing.
    assert connected.ping() == twin.ping() == 200

    connected.post("/revoke", token=connected.tokens[kind])

    assert [app.refresh().status_code for app in (first, connected, twin)] == [400] * 3


@pytest.mark.parametrize(("spend", "winners"), [("refresh", 4), ("exchange", 1)])
def test_of_parallel_uses_one_of_a_code_wins_and_all_of_a_refresh_token(
    connected, alice, spend, winners
):
    code, together = sent_back(connected.consent(alice))["code"], threading.Barrier(4)
    apps = [copy(connected) for _ in range(4)]

    def use(app):
        together.wait()
        with closing(connection):
            return app.exchange(code) if spend == "exchange" else app.refresh()

    with ThreadPoolExecutor(4) as pool:
        errors = sorted(reply.json().get("error", "") for reply in pool.map(use, apps))

    assert errors == [""] * winners + ["invalid_grant"] * (4 - winners)
    assert [app.ping() for app in apps] == [200] * 4


def test_a_refresh_that_asks_for_more_keeps_what_was_granted(connected):
    assert connected.refresh(scope="weather vector_stores:write").json()["scope"] == "weather"
    assert error_of(connected.refresh(scope="vector_stores:write")) == (400, "invalid_scope")


@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_client_revokes_its_own_pair_by_either_token(connected, http, kind):
    assert App(http).post("/revoke", token=connected.tokens[kind]).status_code == 200
    assert connected.ping() == 200

    assert connected.post("/revoke", token=connected.tokens[kind]).status_code == 200

    assert connected.ping() == 401
    assert error_of(connected.refresh()) == (400, "invalid_grant")


@pytest.mark.postgresql
@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_a_revocation_and_a_deactivation_at_once_both_succeed(connected, monkeypatch, kind):
    inside, revoke = threading.Event(), RefreshToken.revoke_family

    def slowly(family):
        inside.set()
        time.sleep(0.5)  # For the deactivation to reach its first lock.
        revoke(family)

    def sign_out():
        with closing(connection):
            return connected.post("/revoke", token=connected.tokens[kind])

    monkeypatch.setattr(RefreshToken, "revoke_family", slowly)
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(sign_out)
        assert inside.wait(30)
        alice = User.objects.get(username="alice")
        alice.is_active = False
        alice.save()

    assert (reply.result().status_code, ApiKey.objects.get().state) == (200, "revoked")


def test_dead_tokens_are_pruned_and_their_connection_ends(connected, alice, http, clock):
    revoked = App(http, client_name="Revoked").connect(alice)
    ApiKey.objects.filter(name__contains="Revoked").update(revoked_at=timezone.now())
    connected.refresh()

    tasks.prune_oauth()
    assert (AccessToken.objects.count(), RefreshToken.objects.count()) == (1, 2)  # One is spent.
    assert (connected.ping(), revoked.ping()) == (200, 401)

    clock((timezone.now() + timedelta(days=31)).isoformat())
    tasks.prune_oauth()
    assert (AccessToken.objects.count(), RefreshToken.objects.count()) == (0, 0)
    assert {key.state for key in ApiKey.objects.all()} == {"revoked"}
    assert not Counter.objects.filter(name__startswith="oauth-").exists()


@pytest.mark.parametrize("credentials", ["é", "!", base64.b64encode(b"nul\0:secret").decode()])
def test_a_malformed_basic_header_is_an_unknown_client(alice, credentials):
    form, headers = (
        "grant_type=refresh_token&refresh_token=x",
        {"Authorization": f"Basic {credentials}"},
    )

    reply = alice.post("/token", form, request_filters.FORM, headers=headers)

    assert error_of(reply) == (401, "invalid_client")


def test_a_token_request_in_json_is_told_what_to_send(http):
    reply = http.post("/token", json={"grant_type": "refresh_token"})

    assert "application/x-www-form-urlencoded" in reply.json()["error_description"]


@pytest.mark.once
@pytest.mark.parametrize(("path", "limit"), [("/register", 30), ("/token", 120), ("/revoke", 120)])
def test_an_address_has_a_limit_for_each_minute(clock, path, limit):
    clock("2027-01-05T10:00:00Z")
    flood, neighbour = from_address("2001:db8::1"), from_address("2001:db8::2")

    assert {flood.post(path).status_code for _ in range(limit)} == {400}

    refused = neighbour.post(path)
    assert error_of(refused) == (429, "too_many_requests")
    assert 0 < int(refused.headers["Retry-After"]) <= 60
    assert from_address("2001:db8:1::1").post(path).status_code == 400
    clock("2027-01-05T10:01:00Z")
    assert flood.post(path).status_code == 400


@pytest.mark.once
@pytest.mark.parametrize("path", ["/register", "/token", "/revoke"])
def test_a_body_over_16_kib_is_refused(http, path):
    assert http.post(path, content=b" " * 16_384).status_code == 400
    assert error_of(http.post(path, content=b" " * 16_385)) == (413, "invalid_request")
    assert http.post(path, content=iter([b" " * 16_385])).status_code == 413


@pytest.mark.once
def test_slow_token_requests_leave_room_for_the_login_form(http, monkeypatch):
    monkeypatch.setattr(middleware, "MAX_OPEN_FORMS", 1)
    small = httpx.Client(
        transport=httpx.WSGITransport(middleware.wrap(application)), base_url="http://localhost"
    )
    inside, go_on, as_post = [], threading.Event(), request_filters.as_post

    def slowly(*arguments):
        inside.append(True)
        go_on.wait(30)
        return as_post(*arguments)

    monkeypatch.setattr(request_filters, "as_post", slowly)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(small.post, "/revoke", data={"token": "x"})
        wait_until(lambda: inside)
        statuses = register(small).status_code, small.post("/admin/login/").status_code
        go_on.set()

    assert statuses == (503, 403)  # The form is served, and lacks only its CSRF token.
