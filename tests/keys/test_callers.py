"""Who a tool is told is calling, and what nobody is given by default."""

import pytest
from django.contrib import admin
from django.contrib.auth.models import Group

from tests.harness.client import Client
from weathermcp.console import tabs
from weathermcp.family import Answer, Arguments, Call, Caller, scope, tool
from weathermcp.family.console import Tab, TabAdmin
from weathermcp.history.models import Record
from weathermcp.keys import authentication
from weathermcp.keys.authentication import Credential
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS
from weathermcp.upstream.models import Observation

pytestmark = pytest.mark.once


class Asking(Arguments):
    action: str | None = None


class Who(Answer):
    name: str
    scopes: list[str]
    action: str | None = None


@pytest.fixture(autouse=True)
def who_am_i(monkeypatch):
    for registry in (SCOPES, TOOLS):  # So that each test can declare the same names again.
        monkeypatch.setattr(registry, "_custom", set())
    scope("unused", "No tool asks for this")

    @tool(scope=scope("who", "Ask who"), title="Who")
    def who_am_i(arguments: Asking, call: Call) -> Who:
        """Names the caller."""
        call.note_place("here", "Right here")
        return Who(
            name=call.caller.name, scopes=sorted(call.caller.scopes), action=arguments.action
        )

    yield
    del SCOPES["unused"], SCOPES["who"], TOOLS["who_am_i"]


def test_a_tool_that_asks_for_the_call_gets_its_caller_and_can_note_things(http, make_key):
    mcp = Client(http, make_key("alice", scopes=["who"]))
    answer = mcp.answer("who_am_i", action="declared, so kept", sessionId="s1")
    assert answer == {"name": "alice", "scopes": ["who"], "action": "declared, so kept"}
    record = Record.objects.get()
    assert (record.place, record.arguments) == ("Right here", '{"action":"declared, so kept"}')


def test_another_authenticator_can_join_the_chain(http, mcp, monkeypatch):
    visitor = Credential(Caller("visitor", frozenset({"who"})))
    chain = [*authentication.AUTHENTICATORS, {"a-token": visitor}.get]
    monkeypatch.setattr(authentication, "AUTHENTICATORS", chain)
    assert Client(http, "a-token").answer("who_am_i")["name"] == "visitor"
    assert [each.rpc("ping").status_code for each in (mcp, Client(http, "other"))] == [200, 401]


def test_a_new_scope_goes_to_no_key_and_to_the_environments_only_with_a_tool(mcp, http, settings):
    assert "who scope" in mcp.refusal("who_am_i")
    settings.MCP_API_KEY = "from-the-environment"
    held = Client(http, settings.MCP_API_KEY).answer("who_am_i")["scopes"]
    assert held == [
        *("finance", "metrics", "news", "sports", "vector_stores:files", "vector_stores:read"),
        *("vector_stores:search", "vector_stores:write", "weather", "who"),
    ]


def test_operators_are_not_given_a_new_tab_unless_it_says_so():
    admin.site.register(Observation, TabAdmin, tab=Tab(99, "New"))
    try:
        tabs.update_operators_group()
    finally:
        admin.site.unregister(Observation)
    granted = Group.objects.get(name="Operators").permissions.values_list("codename", flat=True)
    assert set(granted) == {
        "view_apikey",
        "view_record",
        "view_incident",
        "view_place",
        "view_report",
        "view_newsfeed",
    }
