"""The Users tab: roles, deactivation, and keeping one admin."""

import re

import pytest
from django.contrib.auth.models import Group, Permission, User

from tests.harness.console import PASSWORD, logged_in, opened, user_page

USERS, HISTORY, AUDIT = "/admin/auth/user/", "/admin/history/record/", "/admin/auditlog/logentry/"
# What the history, the audit trail and their own page answer to each role.
OPENS = {"person": [302, 302, 200], "operator": [200, 403, 200], "admin": [200, 200, 200]}
# The flags, groups and permissions of a stored user, and the role that they are shown with.
STORED = {
    "person": ({}, [], [], "Person"),
    "operator": ({"is_staff": True}, ["Operators"], [], "Operator"),
    "admin in a group": ({"is_staff": True, "is_superuser": True}, ["Operators"], [], "Admin"),
    "superuser who is not staff": ({"is_superuser": True}, ["Operators"], [], "Person"),
    "staff with nothing": ({"is_staff": True}, [], [], "Custom"),
    "hand-picked": ({"is_staff": True}, [], ["view_logentry"], "Custom"),
    "operator and more": ({"is_staff": True}, ["Operators"], ["view_logentry"], "Custom"),
}

once = pytest.mark.once


def opens(username):
    browser = logged_in(User.objects.get(username=username))
    return [browser.get(url).status_code for url in (HISTORY, AUDIT, "/accounts/")]


def listed_role(admin, username):
    return re.search(r'field-role">(\w+)', admin.get(USERS, {"q": username}).text)[1]


def stored(kind):
    flags, groups, permissions, _ = STORED[kind]
    user = User.objects.create(username="pat", **flags)
    user.groups.set(Group.objects.filter(name__in=groups))
    user.user_permissions.set(Permission.objects.filter(codename__in=permissions))
    return user


def rights(user):
    user = User.objects.get(pk=user.pk)
    return user.is_staff, user.is_superuser, set(user.groups.all()), user.get_all_permissions()


@once
@pytest.mark.parametrize("chosen", [None, *OPENS])
def test_a_new_user_is_a_person_unless_a_role_is_chosen(admin, chosen):
    edits = {"role": chosen} if chosen else {}

    opened(admin, f"{USERS}add/")(username="pat", password1=PASSWORD, password2=PASSWORD, **edits)

    assert opens("pat") == OPENS[chosen or "person"]
    assert listed_role(admin, "pat").lower() == (chosen or "person")


@once
def test_a_script_that_sends_no_role_makes_a_person_and_changes_no_role(admin, operator):
    admin.post(f"{USERS}add/", {"username": "pat", "password1": PASSWORD, "password2": PASSWORD})
    page = f"{USERS}{User.objects.get(username='operator').pk}/change/"
    admin.post(page, {"username": "olive", "is_active": "on"})

    assert (opens("pat"), opens("olive")) == (OPENS["person"], OPENS["operator"])


@once
@pytest.mark.parametrize("kind", STORED)
def test_a_stored_user_keeps_their_rights_until_another_role_is_chosen(admin, kind):
    user = stored(kind)
    before, page = rights(user), f"{USERS}{user.pk}/change/"
    assert listed_role(admin, "pat") == STORED[kind][-1]

    opened(admin, page)(first_name="Pat")
    assert (rights(user), User.objects.get(pk=user.pk).first_name) == (before, "Pat")

    for role in ("person", "operator"):  # After these, nothing is left of how they were stored.
        opened(admin, page)(role=role)
        assert opens("pat") == OPENS[role]
    operators = Group.objects.get(name="Operators")
    assert (rights(user)[:3], user.user_permissions.count()) == ((True, False, {operators}), 0)


@once
def test_a_user_is_promoted_and_demoted(admin):
    stored("operator")
    for role in ("admin", "operator", "person"):
        opened(admin, user_page("pat"))(role=role)
        assert opens("pat") == OPENS[role]


@once
def test_hand_picked_permissions_can_be_edited_but_nobody_else_can_be_given_them(admin, operator):
    opened(admin, f"{USERS}{stored('hand-picked').pk}/change/")(user_permissions=[])
    page = f"{USERS}{User.objects.get(username='operator').pk}/change/"

    assert opens("pat") == [403, 403, 200]
    assert "Select a valid choice" in opened(admin, page)(role="custom").text


@once
def test_an_old_tab_does_not_give_a_role_back(admin):
    page = f"{USERS}{stored('hand-picked').pk}/change/"
    old_tab = opened(admin, page)
    opened(admin, page)(role="person")

    old_tab(first_name="Pat")

    assert (opens("pat"), User.objects.get(username="pat").first_name) == (OPENS["person"], "Pat")


@once
def test_the_list_is_filtered_by_role(admin, operator, alice):
    for role, name in {"person": "alice", "operator": "operator", "admin": "admin"}.items():
        found = admin.get(USERS, {"role": role}).context["cl"].result_list
        assert [user.username for user in found] == [name]


def test_the_last_admin_cannot_be_removed_in_any_way(admin):
    User.objects.create(username="left", is_staff=True, is_superuser=True, is_active=False)
    User.objects.create_superuser("has no password")
    flags = ("is_active", "is_staff", "is_superuser")
    everyone = list(User.objects.values_list("pk", flat=True))
    attempts = [
        opened(admin, user_page("admin"))(is_active=[]),
        *(opened(admin, user_page("admin"))(role=role) for role in ("person", "operator")),
        admin.post(
            user_page("admin", "password"), {"usable_password": "false", "unset-password": 1}
        ),
        admin.post(user_page("admin", "delete"), {"post": "yes"}, follow=True),
        admin.post(
            USERS,
            {"action": "delete_selected", "_selected_action": everyone, "post": "yes"},
            follow=True,
        ),
    ]
    assert all("no admin who can sign in" in page.text for page in attempts)
    opened(admin, user_page("left"))(is_active="on")
    opened(admin, user_page("admin"))(role="operator")
    admins = User.objects.filter(**dict.fromkeys(flags, True))
    assert {each.username for each in admins} == {"left", "has no password"}


def test_a_deactivated_user_stays_signed_out_and_an_old_tab_does_not_revive_them(admin, operator):
    old_tab = opened(admin, user_page("operator"))
    opened(admin, user_page("operator"))(is_active=[], role="person")
    old_tab(first_name="Olive")
    user = User.objects.get(username="operator")
    assert (user.is_active, user.first_name, user.groups.count()) == (False, "Olive", 0)
    opened(admin, user_page("operator"))(is_active="on")
    assert operator.get("/admin/").status_code == 302
