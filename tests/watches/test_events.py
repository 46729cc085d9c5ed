"""Notices as MCP events, by poll and by webhook. It is Friday 25 December, 09:20 UTC.

A stand-in resolver gives the webhook's host a loopback address, which these tests count as public.
"""

import base64
import hmac

import jsonschema
import pytest
from oauth2_provider import cimd

from tests.harness.client import MODERN, Client, headers_for, message
from tests.harness.company_network import HOST, CompanyNetwork, stand_in_for_the_resolver
from tests.harness.watches import CRANE, SCOPES
from weathermcp.history.models import Record
from weathermcp.keys.models import ApiKey
from weathermcp.notifications import outbox
from weathermcp.notifications.models import Delivery, Subscription

pytestmark = pytest.mark.usefixtures("friday")
NAME = {"name": "weather.notice"}
SIGNING_KEY = b"0123456789abcdef01234567"
SECRET = f"whsec_{base64.b64encode(SIGNING_KEY).decode()}"


def ask(client, method, **params):
    reply = client.rpc(f"events/{method}", NAME | params, MODERN).json()
    return reply.get("result") or reply["error"]


@pytest.fixture
def breach(mcp, sky):
    sky({"2026-12-25T15:00Z": {"gusts": 70}})
    return lambda *names: [mcp.answer("watch_weather", **CRANE | {"name": n}) for n in names]


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    monkeypatch.setattr(cimd, "_ip_is_public", "127.0.0.1".__eq__)
    monkeypatch.setenv("no_proxy", "*")
    known = stand_in_for_the_resolver(monkeypatch)
    known[HOST] = ["127.0.0.1"]
    return known


@pytest.fixture
def hook(friday, receiver, tmp_path, monkeypatch):
    with CompanyNetwork(tmp_path) as company:
        monkeypatch.setenv("SSL_CERT_FILE", str(company.authority))
        url = f"https://{HOST}:{company.tls(receiver.server_port)}/hush?token=hush"
        yield {"mode": "webhook", "url": url, "secret": SECRET}


def watches_in(events):
    return [event["data"]["watch"] for event in events]


def test_the_event_is_declared_and_listed_for_those_who_may_have_it(mcp, http, make_key):
    capabilities = mcp.rpc("server/discover", {}, MODERN).json()["result"]["capabilities"]
    assert (
        capabilities["extensions"]["io.modelcontextprotocol/events"] == capabilities["events"] == {}
    )
    (event,) = mcp.rpc("events/list", {}, MODERN).json()["result"]["events"]
    assert (event["name"], event["delivery"]) == ("weather.notice", ["poll", "webhook"])
    for key in (make_key(), make_key(scopes=SCOPES, tools=["get_weather"])):
        assert Client(http, key).rpc("events/list", {}, MODERN).json()["result"]["events"] == []
        assert ask(Client(http, key), "poll")["code"] == -32024
    assert mcp.rpc("events/poll", NAME).json()["error"]["code"] == -32601  # An older revision.
    body = message("events/poll", NAME, MODERN)
    mismatched = mcp.post(body, headers=headers_for(body, MODERN) | {"Mcp-Name": "other"})
    assert (mismatched.status_code, mismatched.json()["error"]["code"]) == (400, -32020)


def test_a_poll_starts_from_now_and_pages_through_its_owners_notices(mcp, breach, http, make_key):
    breach("Before")
    start = ask(mcp, "poll", cursor=None)
    assert (start["events"], start["resultType"], start["nextPollMs"]) == ([], "complete", 60_000)
    breach("A", "B", "C")
    first = ask(mcp, "poll", cursor=start["cursor"], maxEvents=2)
    rest = ask(mcp, "poll", cursor=first["cursor"], arguments={})
    pages = [
        (watches_in(each["events"]), each["hasMore"], each["truncated"]) for each in (first, rest)
    ]
    assert pages == [(["A", "B"], True, False), (["C"], False, False)]
    assert ask(mcp, "poll", cursor=rest["cursor"])["events"] == []
    (event,), (listed,) = (
        rest["events"],
        mcp.rpc("events/list", {}, MODERN).json()["result"]["events"],
    )
    jsonschema.validate(event["data"], listed["payloadSchema"])
    assert event["data"] == mcp.answer("list_watches")["watches"][-1]["notices"][0]
    assert (event["eventId"], event["timestamp"]) == (event["data"]["id"], event["data"]["time"])
    other = Client(http, make_key(scopes=SCOPES, team="Cranes"))
    assert ask(other, "poll", cursor=start["cursor"])["events"] == []


def test_a_poll_says_when_it_has_skipped_notices(mcp, breach, clock):
    cursor = ask(mcp, "poll")["cursor"]
    breach("Old")
    clock("2026-12-25T09:40Z")
    breach("New")
    recent = ask(mcp, "poll", cursor=cursor, maxAgeMs=300_000)
    assert (watches_in(recent["events"]), recent["truncated"]) == (["New"], True)
    clock("2027-02-01T00:00Z")
    outbox.prune()
    late = ask(mcp, "poll", cursor=cursor)
    assert (late["events"], late["truncated"]) == ([], True)
    assert not ask(mcp, "poll", cursor=late["cursor"])["truncated"]


def test_a_webhook_is_verified_once_and_gets_signed_notices(mcp, breach, hook, receiver):
    granted = ask(mcp, "subscribe", delivery=hook, ttlMs=None)
    assert granted["refreshBefore"].startswith("2026-12-26T09:20")
    renewed = ask(mcp, "subscribe", delivery=hook, ttlMs=3_600_000, cursor=granted["cursor"])
    assert (renewed["id"], renewed["refreshBefore"][:16]) == (granted["id"], "2026-12-25T10:20")
    breach("A")
    outbox.deliver_due()
    verification, notice = receiver.posts
    assert (verification.json["type"], watches_in([notice.json])) == ("verification", ["A"])
    for _, headers, body in receiver.posts:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = base64.b64encode(hmac.digest(SIGNING_KEY, signed, "sha256")).decode()
        assert headers["webhook-signature"] == f"v1,{signature}"
        assert headers["x-mcp-subscription-id"] == granted["id"]
    assert ask(mcp, "poll", cursor=notice.json["cursor"])["events"] == []
    assert "Notices go to 1 webhook." in mcp.text("list_watches")
    stored = str([*Subscription.objects.values(), *Record.objects.values()])
    assert [each for each in ("hush", SECRET[6:]) if each in stored] == []

    assert ask(mcp, "unsubscribe", delivery={"url": hook["url"]})["resultType"] == "complete"
    assert ask(mcp, "unsubscribe", delivery={"url": hook["url"]})["code"] == -32023
    breach("B")
    outbox.deliver_due()
    assert len(receiver.posts) == 2


@pytest.mark.parametrize(("status", "tries"), [(500, 5), (307, 5), (410, 1), (413, 1)])
def test_a_failing_webhook_gets_five_tries_under_one_id(
    mcp, breach, hook, receiver, clock, status, tries
):
    cursor = ask(mcp, "subscribe", delivery=hook)["cursor"]
    breach("A")
    held_back = ask(mcp, "subscribe", delivery=hook, cursor=cursor)["cursor"]
    assert watches_in(ask(mcp, "poll", cursor=held_back)["events"]) == ["A"]
    receiver.statuses = [status] * 9
    for minute in range(21, 59):
        clock(f"2026-12-25T09:{minute}Z")
        outbox.deliver_due()
    posts = receiver.posts[1:]
    assert len(posts) == len({post.headers["webhook-timestamp"] for post in posts}) == tries
    assert len({(post.path, post.headers["webhook-id"], post.body) for post in posts}) == 1
    assert Delivery.objects.get().state == "failed"


def test_a_lapsed_subscription_is_sent_nothing_until_it_catches_up(
    mcp, breach, hook, receiver, clock
):
    cursor = ask(mcp, "subscribe", delivery=hook, ttlMs=1)["cursor"]
    clock("2026-12-25T09:30Z")
    breach("A", "B")
    outbox.deliver_due()
    assert len(receiver.posts) == 1
    assert not ask(mcp, "subscribe", delivery=hook, cursor=cursor)["truncated"]
    outbox.deliver_due()
    assert watches_in(post.json for post in receiver.posts[2:]) == ["A", "B"]


def test_the_address_is_checked_again_at_each_delivery(mcp, breach, hook, receiver, dns):
    ask(mcp, "subscribe", delivery=hook)
    dns[HOST] = ["127.0.0.1", "127.0.0.2"]
    breach("A")
    outbox.deliver_due()
    assert (len(receiver.posts), "non-public" in Delivery.objects.get().failure) == (1, True)


@pytest.mark.parametrize(
    "change", [{"paused": True}, {"scopes": ["weather"]}, {"tools": ["stop_watch"]}]
)
def test_a_key_that_loses_access_ends_its_subscription(mcp, breach, hook, receiver, change):
    ask(mcp, "subscribe", delivery=hook)
    breach("A")
    ApiKey.objects.update(**change)
    outbox.deliver_due()
    outbox.deliver_due()
    (last,) = receiver.posts[1:]
    assert (last.json["type"], last.json["error"]["code"]) == ("terminated", -32024)
    assert not Subscription.objects.exists()


@pytest.mark.once
def test_a_webhook_that_cannot_be_verified_is_refused_with_its_category(
    mcp, hook, receiver, monkeypatch
):
    def reason(**change):
        error = ask(mcp, "subscribe", delivery=hook | change)
        assert error["code"] == -32027
        return error["data"]["reason"]

    receiver.statuses, receiver.echoes = [503, 404], False
    assert [reason() for _ in range(3)] == ["http_5xx", "http_4xx", "challenge_failed"]
    assert reason(url=hook["url"].replace(HOST, "127.0.0.1")) == "tls_error"
    monkeypatch.setattr(cimd, "_ip_is_public", lambda address: False)
    assert [reason() for _ in range(6)] == ["connection_refused"] * 6
    assert ask(mcp, "subscribe", delivery=hook)["data"]["limit"] == "verifications"
    assert (len(receiver.posts), Subscription.objects.count()) == (3, 0)


@pytest.mark.once
def test_loopback_is_not_public(mcp, receiver, monkeypatch):
    monkeypatch.undo()
    for host in ("127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"):
        delivery = {"url": f"https://{host}:{receiver.server_port}/", "secret": SECRET}
        assert ask(mcp, "subscribe", delivery=delivery)["data"] == {"reason": "connection_refused"}


@pytest.mark.once
def test_a_key_has_ten_subscriptions_at_most(mcp, hook):
    replies = [
        ask(mcp, "subscribe", delivery=hook | {"url": f"{hook['url']}{n}"}) for n in range(11)
    ]
    assert ["id" in each for each in replies] == [True] * 10 + [False]
    assert (replies[-1]["code"], replies[-1]["data"]["limit"]) == (-32025, "subscriptions")


@pytest.mark.parametrize(
    ("params", "delivery", "code"),
    [
        ({"name": "other"}, {}, -32023),
        ({"arguments": {"watch": "A"}}, {}, -32602),
        ({"cursor": "yesterday"}, {}, -32602),
        ({"ttlMs": "long"}, {}, -32602),
        ({}, {"url": f"http://{HOST}/"}, -32602),
        ({}, {"url": f"https://ann:pw@{HOST}/"}, -32602),
        ({}, {"url": f"https://{HOST}:99999/"}, -32602),
        ({}, {"secret": SECRET[:-4]}, -32602),
        ({}, {"secret": SECRET[6:]}, -32602),
        ({}, {"mode": "push"}, -32026),
    ],
)
@pytest.mark.once
def test_a_bad_subscription_is_refused_before_any_post(mcp, hook, receiver, params, delivery, code):
    assert ask(mcp, "subscribe", delivery=hook | delivery, **params)["code"] == code
    assert receiver.posts == []
