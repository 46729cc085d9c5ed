"""The `keys` command."""

import json
import re
import shlex

import pytest
from django.core.management import CommandError

from tests.harness.client import Client
from tests.harness.keys import keys
from weathermcp.keys.models import ApiKey


def secret_from(line):
    return keys(line)[0].strip()


def described():
    return {key["name"]: key for key in json.loads(keys("list --json")[0])}


def test_a_key_through_its_life(http):
    def status(secret):
        return Client(http, secret).rpc("ping").status_code

    first = secret_from(
        "create alice --team Travel --note 'For Zoë' --expires 2099-01-31 --per-day 5"
    )
    keys("update alice --scope metrics --scope weather --per-minute 0")
    assert described()["alice"] | {"id": 0, "created_at": 0} == {
        **{"id": 0, "name": "alice", "team": "Travel", "note": "For Zoë", "created_at": 0},
        **{"scopes": ["metrics", "weather"], "per_minute": 0, "per_day": 5, "paused": False},
        **{"expires_at": "2099-01-31T23:59:59+00:00", "state": "active", "last_used_at": None},
        "status": "active",
        "tools": [],
    }
    keys("create bob --team ' travel'")
    assert described()["bob"]["team"] == "Travel"
    keys("pause alice")
    assert status(first) == 401
    keys("resume alice")
    second = secret_from("rotate alice")
    assert (status(first), status(second)) == (200, 200)
    third = secret_from("rotate alice --overlap-hours 0")
    assert [status(each) for each in (first, second, third)] == [401, 401, 200]
    keys("update alice --name alicia --expires never --team ''")
    assert (described()["alicia"]["expires_at"], described()["alicia"]["team"]) == (None, "")


def test_the_list_says_why_the_environments_key_is_revoked_in_a_shell_without_it(settings):
    settings.MCP_API_KEY = "from-the-environment"
    assert keys("list")[1] == ""
    settings.MCP_API_KEY = ""
    assert "MCP_API_KEY is not set here" in keys("list")[1]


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
        assert (len(secret.strip()), "expired on 2020-01-01" in remarks) == (45, True)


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


def test_the_command_makes_lists_and_revokes_a_key(http):
    printed = keys("create alice --scope weather --scope metrics --per-day 0")[0]
    assert re.fullmatch(r"wmcp_[A-Za-z0-9]{40}\n", printed)
    mcp = Client(http, printed.strip())
    assert mcp.key not in str(ApiKey.objects.values().get())
    assert mcp.rpc("ping").status_code == 200
    assert re.search(
        r"alice +wmcp_\w{4} +active +metrics,weather +120 +no limit +20", keys("list")[0]
    )
    keys("revoke alice")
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
        keys(shlex.join(arguments))
    assert ApiKey.objects.count() == 1
