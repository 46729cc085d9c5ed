"""The console's login form, and the Failed logins tab."""

import re
from datetime import timedelta

from django.contrib.auth.models import User
from django.test import Client as Browser
from django.utils import timezone

from tests.harness.console import PASSWORD, listed, opened
from tests.harness.sign_in import trail_of

LOCKS = "/admin/axes/accessattempt/"


def sign_in(password, agent="Firefox"):
    browser = Browser(SERVER_NAME="localhost", HTTP_USER_AGENT=agent)
    return browser.post("/admin/login/", {"username": "olive", "password": password})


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
    assert trail_of(admin)[0] == ("admin", "console", "unlock", "olive")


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
