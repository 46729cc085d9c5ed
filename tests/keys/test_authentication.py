"""Which keys are accepted, and what a caller whose key is refused is told."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connection
from django.db.models import ProtectedError
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.harness.client import Client
from tests.harness.keys import keys
from weathermcp.keys.models import ApiKey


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


def test_the_key_from_the_environment_has_every_scope_and_is_not_stored(http, settings):
    settings.MCP_API_KEY, settings.OPENAI_API_KEY = "from-the-environment", "sk-made-up"
    mcp = Client(http, "from-the-environment")
    assert "vector-store-delete" in mcp.tool_names()
    assert ApiKey.objects.values_list("from_environment", "digest").get() == (True, "")
    assert "(environment)" in keys("list")[0]
    with pytest.raises(CommandError, match="unset MCP_API_KEY"):
        keys("revoke MCP_API_KEY")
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
