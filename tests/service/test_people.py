"""Users, signing in, and the audit trail of what people do in the console."""

import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.test import Client as Browser
from django.utils import timezone

from tests.harness.client import Client
from tests.harness.console import PASSWORD, listed, logged_in, opened
from tools.weather.models import Place
from weathermcp.keys.models import ApiKey

USERS, LOCKS = "/admin/auth/user/", "/admin/axes/accessattempt/"


@pytest.fixture(autouse=True)
def quick_passwords(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def page_of(username, verb="change"):
    return f"{USERS}{User.objects.get(username=username).pk}/{verb}/"


def trail(browser):
    return browser.get("/admin/auditlog/logentry/").context["changes"]


def sign_in(password, agent="Firefox"):
    browser = Browser(SERVER_NAME="localhost", HTTP_USER_AGENT=agent)
    return browser.post("/admin/login/", {"username": "olive", "password": password})


def test_the_last_admin_cannot_be_removed_in_any_way(admin):
    User.objects.create(username="left", is_staff=True, is_superuser=True, is_active=False)
    User.objects.create_superuser("has no password")
    flags = ("is_active", "is_staff", "is_superuser")
    everyone = list(User.objects.values_list("pk", flat=True))
    attempts = [
        opened(admin, page_of("admin"))(is_active=[]),
        *(opened(admin, page_of("admin"))(role=role) for role in ("person", "operator")),
        admin.post(page_of("admin", "password"), {"usable_password": "false", "unset-password": 1}),
        admin.post(page_of("admin", "delete"), {"post": "yes"}, follow=True),
        admin.post(
            USERS,
            {"action": "delete_selected", "_selected_action": everyone, "post": "yes"},
            follow=True,
        ),
    ]
    assert all("no admin who can sign in" in page.text for page in attempts)
    opened(admin, page_of("left"))(is_active="on")
    opened(admin, page_of("admin"))(role="operator")
    admins = User.objects.filter(**dict.fromkeys(flags, True))
    assert {each.username for each in admins} == {"left", "has no password"}


def test_a_deactivated_user_stays_signed_out_and_an_old_tab_does_not_revive_them(admin, operator):
    old_tab = opened(admin, page_of("operator"))
    opened(admin, page_of("operator"))(is_active=[], role="person")
    old_tab(first_name="Olive")
    user = User.objects.get(username="operator")
    assert (user.is_active, user.first_name, user.groups.count()) == (False, "Olive", 0)
    opened(admin, page_of("operator"))(is_active="on")
    assert operator.get("/admin/").status_code == 302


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
    opened(ann, page_of("olive", "password"))(password1=PASSWORD * 2, password2=PASSWORD * 2)
    admin.post(page_of("ann", "delete"), {"post": "yes"})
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


def test_a_groups_rights_are_audited(admin):
    opened(admin, "/admin/auth/group/add/")(name="Support")
    try:
        permission = Group.objects.get(name="Operators").permissions.first()
        url = f"/admin/auth/group/{Group.objects.get(name='Support').pk}/change/"
        opened(admin, url)(permissions=[permission.pk])
        assert trail(admin)[0].changes == {"permissions": [[], [str(permission)]]}
    finally:
        Group.objects.filter(name="Support").delete()  # Groups are kept from test to test.


def test_a_lock_is_shown_as_it_is_and_ends_on_time(admin, clock):
    User.objects.create_user("olive", password=PASSWORD, is_staff=True)
    start = timezone.now()
    for minutes, agent, failures in ((0, "Firefox", 3), (5, "Safari", 2)):
        clock((start + timedelta(minutes=minutes)).isoformat())
        for _ in range(failures):
            sign_in("wrong", agent)
    clock((start + timedelta(minutes=11, seconds=30)).isoformat())
    refused = sign_in(PASSWORD)
    assert (refused.status_code, "for 3\xa0minutes more" in refused.text) == (429, True)
    assert listed(admin, LOCKS) == 1
    assert "Locked for 3\xa0minutes more" in admin.get(LOCKS).text
    clock((start + timedelta(minutes=15, seconds=30)).isoformat())
    assert "Not locked: 3 tries left" in admin.get(LOCKS).text
    assert sign_in(PASSWORD).status_code == 302


def test_unlock_lets_the_user_in_at_once(admin):
    User.objects.create_user("olive", password=PASSWORD, is_staff=True)
    for agent in "aaabb":
        sign_in("wrong", agent)
    admin.post(re.search('formaction="([^"]+)', admin.get(LOCKS).text)[1])
    assert sign_in(PASSWORD).status_code == 302
    assert (trail(admin)[0].action, trail(admin)[0].target) == ("unlock", "olive")


def test_a_form_from_before_a_sign_in_leads_on():
    User.objects.create_superuser("olive", password=PASSWORD)
    browser = Browser(SERVER_NAME="localhost", enforce_csrf_checks=True)
    old_tab, new_tab = (opened(browser, "/admin/login/") for _ in range(2))
    new_tab(username="olive", password=PASSWORD)
    assert old_tab(username="olive", password=PASSWORD).context["title"] == "Dashboard"
    stale = browser.post("/admin/keys/apikey/add/", {"name": "alice"})
    assert (stale.status_code, "Open the page again" in stale.text) == (403, True)
    browser.post("/admin/logout/", {"csrfmiddlewaretoken": browser.cookies["csrftoken"].value})
    assert "Please sign in again" in old_tab(username="olive", password=PASSWORD).text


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
