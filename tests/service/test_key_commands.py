import io
import json
import shlex

import pytest
from django.core.management import CommandError, call_command

from tests.harness.client import Client
from weathermcp.keys.models import ApiKey


def keys(line):
    """What the command wrote to stdout and to stderr."""
    output, remarks = io.StringIO(), io.StringIO()
    call_command("keys", *shlex.split(line), stdout=output, stderr=remarks)
    return output.getvalue().strip(), remarks.getvalue()


def described():
    return {key["name"]: key for key in json.loads(keys("list --json")[0])}


def test_a_key_through_its_life(http):
    def status(secret):
        return Client(http, secret).rpc("ping").status_code

    first, _ = keys("create alice --team Travel --note 'For Zoë' --expires 2099-01-31 --per-day 5")
    keys("update alice --scope metrics --scope weather --per-minute 0")
    assert described()["alice"] | {"id": 0, "created_at": 0} == {
        **{"id": 0, "name": "alice", "team": "Travel", "note": "For Zoë", "created_at": 0},
        **{"scopes": ["metrics", "weather"], "per_minute": 0, "per_day": 5, "paused": False},
        **{"expires_at": "2099-01-31T23:59:59+00:00", "state": "active", "last_used_at": None},
    }
    keys("create bob --team ' travel'")
    assert described()["bob"]["team"] == "Travel"
    keys("pause alice")
    assert status(first) == 401
    keys("resume alice")
    second, _ = keys("rotate alice")
    assert (status(first), status(second)) == (200, 200)
    third, _ = keys("rotate alice --overlap-hours 0")
    assert [status(each) for each in (first, second, third)] == [401, 401, 200]
    keys("update alice --name alicia --expires never --team ''")
    assert (described()["alicia"]["expires_at"], described()["alicia"]["team"]) == (None, "")


@pytest.mark.parametrize("name", ["alice", "a" * 100])
def test_a_revoked_keys_name_can_be_used_again(name):
    keys(f"create {name}")
    old = ApiKey.objects.get().pk
    keys(f"revoke {name}")
    keys(f"create {name}")
    renamed = f"{name[: 99 - len(str(old))]}#{old}"
    assert {n: key["state"] for n, key in described().items()} == {
        name: "active",
        renamed: "revoked",
    }


def test_a_dead_secret_comes_with_a_warning():
    for line in ("create old --expires 2020-01-01", "rotate old"):
        secret, remarks = keys(line)
        assert (len(secret), "expired on 2020-01-01" in remarks) == (45, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("update alice", "Say what to change"),
        ("update alice --per-day -1", "per_day"),
        ("update alice --name bob --note new", "already exists"),
        ("update alice --expires 1/2/2027", "2026-12-28"),
        ("update alice --team 'two\nlines'", "team"),
        ("rotate alice --overlap-hours 99999999999", "overlap-hours"),
        ("pause carol", "No key has that name"),
        ("resume gone", "is revoked"),
        ("rotate MCP_API_KEY", "restart"),
        ("update MCP_API_KEY --scope admin:write", "scopes"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(settings, line, cause):
    settings.MCP_API_KEY = "from-the-environment"
    for setting_up in ("create alice", "create bob", "create gone", "revoke gone"):
        keys(setting_up)
    before = described()
    with pytest.raises(CommandError, match=cause):
        keys(line)
    assert described() == before


def test_a_daily_limits_refusal_gives_a_time_to_read(http, make_key, clock):
    clock("2026-12-25T17:08Z")
    limited = Client(http, make_key(per_day=1))
    limited.call("get_weather")
    said = limited.call("get_weather").json()["error"]["message"]
    assert said.endswith("Try again at 00:00 UTC on 26 December.")
