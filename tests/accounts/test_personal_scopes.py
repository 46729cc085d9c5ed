"""A personal scope goes to new people, and to nobody else unless an admin gives it."""

import pytest
from django.contrib.auth.models import User
from django.core import serializers

from tests.harness.client import Client
from tests.harness.console import logged_in, opened, user_page
from tests.harness.oauth import allow, ticked
from weathermcp.family import Answer, Arguments, scope, tool
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS

pytestmark = pytest.mark.once


class Nothing(Arguments):
    pass


@pytest.fixture
def release(monkeypatch):
    """Return a function that declares the personal scope `diary`, as an upgrade would."""
    for registry in (SCOPES, TOOLS):
        monkeypatch.setattr(registry, "_custom", set())

    def declare():
        @tool(scope=scope("diary", "Your diary", personal=True), title="Diary")
        def read_diary(arguments: Nothing) -> Answer:
            """Reads the diary."""
            return Answer()

    yield declare
    del SCOPES["diary"], TOOLS["read_diary"]


def test_a_new_person_may_grant_it_and_it_is_ticked(release, app):
    release()
    bob = logged_in(User.objects.create(username="bob"))
    assert {"weather", "diary"} <= set(ticked(bob.get(app.url(scope=None))))
    assert app.connect(bob, ["diary"]).mcp.tool_names() == ["read_diary"]


def test_no_key_has_it_by_default(release, http, mcp, make_key, settings):
    release()
    settings.MCP_API_KEY = "from-the-environment"
    for client in (mcp, Client(http, make_key()), Client(http, settings.MCP_API_KEY)):
        assert "needs the diary scope" in client.refusal("read_diary")
    assert "read_diary" in Client(http, make_key(scopes=["diary"])).tool_names()


def test_someone_who_was_added_earlier_does_not_gain_it(release, app, alice):
    app.connect(alice, ["weather"])
    release()
    assert "needs the diary scope" in app.mcp.refusal("read_diary")
    assert app.connect(alice, ["weather", "diary"]).tokens["scope"] == "weather"


def test_someone_with_no_allowance_row_gains_it_only_from_an_admin(release, app, admin):
    """Earlier versions stored no row for a person until an admin edited their terms."""
    release()
    dump = '[{"model": "auth.user", "pk": 900, "fields": {"username": "old", "password": "x"}}]'
    next(serializers.deserialize("json", dump)).save()
    old = logged_in(User.objects.get(username="old"))
    assert ticked(old.get(app.url(scope=None))) == ["weather"]
    assert app.connect(old, ["weather", "diary"]).tokens["scope"] == "weather"

    # Each of these saves the user or makes the row.
    opened(admin, user_page("old"))(role="operator")
    issuing.update(ApiKey.objects.get(), {"per_day": 5})
    opened(admin, user_page("old", "connections"))(team="Travel")
    assert User.objects.get(username="old").allowance.scopes == ["weather"]
    assert "needs the diary scope" in app.mcp.refusal("read_diary")

    allow(admin, "old", scopes=["weather", "diary"])
    old = logged_in(User.objects.get(username="old"))  # The new role ended the session.
    assert app.connect(old, ["diary"]).mcp.tool_names() == ["read_diary"]
