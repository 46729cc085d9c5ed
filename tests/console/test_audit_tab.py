"""The audit trail of what people do in the console."""

from django.contrib.auth.models import Group, User
from django.core.management import call_command

from tests.harness.client import Client
from tests.harness.console import PASSWORD, logged_in, opened, user_page
from tools.weather.models import Place
from weathermcp.family.console import audit_action
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey

USERS = "/admin/auth/user/"


def trail(browser):
    return browser.get("/admin/auditlog/logentry/").context["changes"]


def test_the_trail_says_who_changed_what_and_outlives_them(admin, mcp):
    mcp.answer("get_weather", city="Oslo")
    ann = logged_in(User.objects.create(username="ann", is_staff=True, is_superuser=True))
    earlier = len(trail(admin))
    key_page = f"/admin/keys/apikey/{ApiKey.objects.get().pk}/"
    opened(ann, f"{key_page}change/")(per_day="5", note=f"It is {mcp.key}")
    ann.post(f"/admin/weather/place/{Place.objects.get().pk}/change/", {"action": "pin"})
    opened(ann, f"{USERS}add/")(
        username="olive", role="operator", password1=PASSWORD, password2=PASSWORD
    )
    opened(ann, user_page("olive", "password"))(password1=PASSWORD * 2, password2=PASSWORD * 2)
    admin.post(user_page("ann", "delete"), {"post": "yes"})
    call_command("keys", "pause", "tester")

    *by_ann, deleted, paused = trail(admin)[::-1][earlier:]
    assert {(each.actor, each.via) for each in by_ann} == {("ann", "console")}
    assert [(each.action, each.kind, each.target) for each in by_ann] == [
        ("update", "key", "tester"),
        ("pin", "place", "Oslo, Norway"),
        ("create", "user", "olive"),
        ("update", "user", "olive"),
        ("update", "user", "olive"),
    ]
    assert [by_ann[n].changes for n in (0, 1, 3, 4)] == [
        {"note": ["", "It is [redacted]"], "per_day": [0, 5]},
        {"pinned": [False, True]},
        {"groups": [[], ["Operators"]]},
        {"password": ["[hidden]", "[hidden]"]},
    ]
    assert (deleted.actor, deleted.action, deleted.target) == ("admin", "delete", "ann")
    assert (paused.via, paused.changes) == ("cli", {"paused": [False, True]})
    assert "md5$" not in str(trail(admin))
    of_the_key = admin.get(f"{key_page}history/").context["changes"]
    assert [each.action for each in of_the_key] == ["pause", "update", "create"]


def test_a_familys_values_are_shown_as_they_were_given(admin):
    changes = {
        "depths": ([3], [3, 4.5]),
        "moored_at": ("Hull", 7),
        "open_until": ("2027-06-30", "2027-07-01T09:00:00+02:00"),
    }
    audit_action(User.objects.get(), "moor", changes)

    page = admin.get("/admin/auditlog/logentry/").text
    for shown in ("3 → 3, 4.5", "Hull → 7", "2027-06-30 → 2027-07-01T07:00:00+00:00"):
        assert shown in page


def test_a_groups_rights_are_audited(admin):
    opened(admin, "/admin/auth/group/add/")(name="Support")
    try:
        permission = Group.objects.get(name="Operators").permissions.first()
        url = f"/admin/auth/group/{Group.objects.get(name='Support').pk}/change/"
        opened(admin, url)(permissions=[permission.pk])
        assert trail(admin)[0].changes == {"permissions": [[], [str(permission)]]}
    finally:
        Group.objects.filter(name="Support").delete()  # Groups are kept from test to test.


def test_the_first_use_of_the_environments_key_is_nobodys_change(admin, http, settings):
    settings.MCP_API_KEY, earlier = "from-the-environment", trail(admin)
    assert Client(http, settings.MCP_API_KEY).rpc("ping").status_code == 200
    assert trail(admin) == earlier


def test_the_trail_is_searched_by_actor_action_and_target(admin, make_key):
    make_key("alice"), make_key("bob")
    call_command("keys", "pause", "bob")
    opened(admin, f"/admin/keys/apikey/{ApiKey.objects.get(name='alice').pk}/change/")(paused="on")
    for words, targets in {"Pause": ["alice", "bob"], "admin pause": ["alice"], "zz\0": []}.items():
        found = admin.get("/admin/auditlog/logentry/", {"q": words}).context["changes"]
        assert [each.target for each in found] == targets
    issuing.update(ApiKey.objects.get(name="bob"), {"name": "rob", "per_day": 5})
    for words, targets in {"BOB": ["rob", "bob", "bob"], "rob per_day": ["rob", "bob"]}.items():
        found = admin.get("/admin/auditlog/logentry/", {"q": words}).context["changes"]
        assert [each.target for each in found] == targets
