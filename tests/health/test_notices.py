"""Notices of expiring keys, limits and quotas, on the webhook and the dashboard."""

import json
import time
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.harness.client import Client
from weathermcp.health.tasks import send_notices
from weathermcp.keys.models import ApiKey
from weathermcp.simulation import Response
from weathermcp.storage import counters


@pytest.fixture
def hook(upstreams, settings, clock):
    clock("2026-12-25T10:00Z")
    settings.NOTICE_WEBHOOK_URL = f"{upstreams.url}/openai/hook"
    upstreams["openai"].handler = lambda call: Response({})
    return upstreams["openai"]


def run(hook):
    """What two runs send."""
    hook.calls.clear()
    send_notices()
    send_notices()
    return [json.loads(call.body) for call in hook.calls]


def test_each_notice_is_sent_once_and_the_dashboard_has_the_same(hook, http, make_key, operator):
    for name, days in (("soon", 13), ("later", 15), ("gone", -1)):
        make_key(name, expires_at=timezone.now() + timedelta(days=days))
    busy, quota = Client(http, make_key("busy", per_day=5)), "quota:open-meteo"
    for _ in range(3):
        busy.call("get_weather")
    counters.add({counters.window(quota, "day", time.time()): 7999})
    (first,) = run(hook)
    assert first | {"time": ""} == {
        **{"kind": "key_expiring", "subject": "soon", "time": "", "simulated": False},
        "text": "weathermcp: The key soon expires on 2027-01-07 at 10:00 UTC.",
    }
    busy.call("get_weather")
    counters.add({counters.window(quota, "day", time.time()): 1})
    more = run(hook)
    assert {each["kind"]: each["subject"] for each in more} == {
        "key_near_limit": "busy",
        "quota_nearly_spent": "Open-Meteo",
    }
    busy.call("get_weather")
    assert run(hook) == []
    shown = operator.get("/admin/").context["notices"]
    assert {each.kind for each in shown} == {each["kind"] for each in (first, *more)}


@pytest.mark.parametrize("failure", ["drop", Response({}, 500)])
def test_a_notice_is_tried_again_until_it_is_taken(hook, make_key, failure):
    make_key(expires_at=timezone.now() + timedelta(days=1))
    hook.script = [failure] * 3
    assert [len(run(hook)) for _ in range(3)] == [2, 2, 0]


def test_a_new_day_or_a_new_expiry_is_a_new_matter(hook, http, make_key, clock):
    mcp = Client(http, make_key(per_day=1, expires_at=timezone.now() + timedelta(days=5)))
    mcp.call("get_weather")
    assert len(run(hook)) == 2
    clock("2026-12-26T10:00Z")
    assert run(hook) == []
    mcp.call("get_weather")
    ApiKey.objects.update(expires_at=timezone.now() + timedelta(days=9))
    assert len(run(hook)) == 2
