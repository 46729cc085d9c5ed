import io
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.models import ProtectedError
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.harness.client import Client, message
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey

SOURCES = {"uri": "weather://sources"}


def keys(*arguments):
    output = io.StringIO()
    call_command("keys", *arguments, stdout=output)
    return output.getvalue()


def test_the_command_makes_lists_and_revokes_a_key(http):
    printed = keys("create", "alice", "--scope", "weather", "--scope", "metrics", "--per-day", "0")
    assert re.fullmatch(r"wmcp_[A-Za-z0-9]{40}\n", printed)
    mcp = Client(http, printed.strip())
    assert mcp.key not in str(ApiKey.objects.values().get())
    assert mcp.rpc("ping").status_code == 200
    assert re.search(r"alice +wmcp_\w{4} +active +metrics,weather +120 +no limit +20", keys("list"))
    keys("revoke", "alice")
    assert "revoked" in mcp.rpc("ping").json()["error"]["message"]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["create", "tester"], "already exists"),
        (["create", " "], "blank"),
        (["create", "a\nb"], "one line"),
        (["create", "MCP_API_KEY"], "environment"),
        (["create", "a", "--per-minute", "-1"], "per_minute"),
        (["create", "a", "--scope", "everything"], "invalid choice"),
        (["revoke", "nobody"], "No key"),
    ],
)
def test_the_command_refuses_bad_input(mcp, arguments, problem):
    with pytest.raises(CommandError, match=problem):
        keys(*arguments)
    assert ApiKey.objects.count() == 1


def test_a_key_outlives_a_change_of_secret_key(mcp, settings):
    settings.SECRET_KEY = "another"
    assert mcp.rpc("ping").status_code == 200


def test_a_paused_or_expired_key_is_told_so(http, make_key, clock):
    paused = Client(http, make_key(paused=True))
    assert "paused" in paused.rpc("ping").json()["error"]["message"]
    expiring = Client(http, make_key(expires_at=timezone.now() + timedelta(hours=1)))
    assert expiring.rpc("ping").status_code == 200
    clock((timezone.now() + timedelta(hours=2)).isoformat())
    reply = expiring.rpc("ping")
    assert reply.status_code == 401
    assert "expired" in reply.json()["error"]["message"]


def test_in_an_overlap_both_secrets_work_on_one_history_and_one_limit(http, make_key, clock):
    clock("2026-12-25T10:00:00Z")
    old = Client(http, make_key(per_minute=2))
    key = ApiKey.objects.get()
    new = Client(http, issuing.rotate(key, overlap=timedelta(hours=1)))
    statuses = [each.rpc("resources/read", SOURCES).status_code for each in (old, new, old, new)]
    assert statuses == [200, 200, 429, 429]
    assert key.record_set.count() == 4
    clock("2026-12-25T11:01:00Z")
    assert (old.rpc("ping").status_code, new.rpc("ping").status_code) == (401, 200)


def test_limits_count_calls_reads_and_prompts_but_leave_listing_open(http, make_key, clock):
    clock("2026-12-25T10:00:15Z")
    mcp = Client(http, make_key(per_minute=3, per_day=4))
    assert mcp.call("get_weather").status_code == 200
    assert mcp.rpc("resources/read", SOURCES).status_code == 200
    assert mcp.rpc("prompts/get", {"name": "trip_plan"}).status_code == 200
    over = mcp.call("get_weather")
    assert over.status_code == 429
    assert 30 <= int(over.headers["Retry-After"]) <= 45
    assert [mcp.rpc(method).status_code for method in ("initialize", "tools/list")] == [200, 200]

    clock("2026-12-25T23:00:00Z")
    assert mcp.call("get_weather").status_code == 200
    over = mcp.call("get_weather")
    assert "4 calls a day" in over.json()["error"]["message"]
    assert 3580 <= int(over.headers["Retry-After"]) <= 3600
    clock("2026-12-26T00:00:01Z")
    assert mcp.call("get_weather").status_code == 200


def test_each_item_of_a_batch_is_charged(http, make_key, clock):
    clock("2026-12-25T10:00:00Z")
    mcp = Client(http, make_key(per_minute=2))
    batch = [message("resources/read", SOURCES) for _ in range(3)]
    assert ["result" in each for each in mcp.post(batch).json()] == [True, True, False]
    assert mcp.post(batch).status_code == 429


def test_simultaneous_calls_get_exactly_the_limit(http, make_key, clock):
    clock("2026-12-25T10:00:00Z")
    mcp = Client(http, make_key(per_minute=25))
    with ThreadPoolExecutor(20) as pool:
        statuses = list(
            pool.map(lambda _: mcp.rpc("resources/read", SOURCES).status_code, range(60))
        )
    assert (statuses.count(200), statuses.count(429)) == (25, 35)


def test_the_key_from_the_environment_has_every_scope_and_is_not_stored(http, settings):
    settings.MCP_API_KEY, settings.OPENAI_API_KEY = "from-the-environment", "sk-made-up"
    mcp = Client(http, "from-the-environment")
    assert "vector-store-delete" in mcp.tool_names()
    assert ApiKey.objects.values_list("from_environment", "digest").get() == (True, "")
    assert "(environment)" in keys("list")
    with pytest.raises(CommandError, match="unset MCP_API_KEY"):
        keys("revoke", "MCP_API_KEY")
    settings.MCP_API_KEY = ""
    assert mcp.rpc("ping").status_code == 401


def test_a_key_with_history_cannot_be_deleted(mcp):
    mcp.rpc("ping")
    with pytest.raises(ProtectedError):
        ApiKey.objects.get().delete()


def test_a_cache_hit_reads_nothing_from_the_database(http, make_key, monkeypatch):
    monkeypatch.setattr("weathermcp.storage.memory.SYNC_SECONDS", 3600)
    monkeypatch.setattr("weathermcp.keys.limits.TRUSTED_SECONDS", 3600)
    mcp = Client(http, make_key(per_minute=120))
    mcp.answer("get_weather", city="London")
    with CaptureQueriesContext(connection) as queries:
        mcp.answer("get_weather", city="London")
    assert queries.captured_queries == []
