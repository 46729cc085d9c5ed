"""Saving a form that has long been open undoes no later change."""

from datetime import UTC, datetime

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.harness.console import PASSWORD, inputs_of, log_in, opened
from tools.news.models import NewsFeed
from weathermcp.keys import allowances
from weathermcp.keys.models import ApiKey

KEYS = "/admin/keys/apikey/"


def test_an_old_tab_changes_only_what_was_edited_in_it(admin, make_key):
    expiry = datetime(2030, 1, 1, 8, 30, 15, 123456, UTC)
    make_key(scopes=["weather", "metrics"], note="Two\nlines")
    url = f"{KEYS}{ApiKey.objects.get().pk}/change/"
    first, second = opened(admin, url), opened(admin, url)
    first(paused="on", per_day="5", scopes=["weather"])
    ApiKey.objects.update(expires_at=expiry)
    assert "Enter a whole number" in second(per_minute="x").text
    second(note="Ring Zoë", scopes=["weather", "metrics", "vector_stores:read"])
    key = ApiKey.objects.get()
    assert (key.paused, key.per_day, key.expires_at, key.note) == (True, 5, expiry, "Ring Zoë")
    assert key.scopes == ["vector_stores:read", "weather"]
    opened(admin, url)(expires_at_1="")
    assert "as 2027-06-30." in str(opened(admin, url)(expires_at_0="03/04/2027").context["errors"])
    opened(admin, url)(paused=[], expires_at_0="")
    assert ApiKey.objects.values_list("paused", "expires_at").get() == (False, None)


@pytest.mark.parametrize(
    ("edit", "later"),
    [
        ({"per_day": "500"}, [{"per_day": "5"}]),
        ({"paused": []}, [{"paused": []}, {"paused": "on"}]),
        ({"expires_at_0": "2031-01-01"}, [{"expires_at_0": "2029-01-01"}]),
        ({"scopes": ["weather", "news"]}, [{"scopes": ["weather", "news"]}, {"scopes": "weather"}]),
    ],
)
def test_an_old_tabs_edit_gives_way_to_a_later_change_of_that_field(admin, make_key, edit, later):
    make_key(paused=True)
    url = f"{KEYS}{ApiKey.objects.get().pk}/change/"
    old_tab = opened(admin, url)
    for change in later:
        opened(admin, url)(**change)
    stored = ApiKey.objects.values().get()
    refused = old_tab(note="Mine", **edit)
    assert "was changed after you opened this page" in refused.text
    assert ApiKey.objects.values().get() == stored
    admin.post(url, inputs_of(refused))
    assert ApiKey.objects.values().get() == stored | {"note": "Mine"}


def test_an_edit_form_that_is_sent_twice_is_not_refused(admin, make_key):
    make_key()
    tab = opened(admin, f"{KEYS}{ApiKey.objects.get().pk}/change/")
    for _ in range(2):
        assert "changed successfully" in tab(per_day="5", paused="on", note="Two\r\nlines").text


def test_an_old_tab_cannot_undo_a_demotion(admin, operator):
    url = f"/admin/auth/user/{User.objects.get(username='operator').pk}/change/"
    old_tab = opened(admin, url)
    opened(admin, url)(role="person")
    assert "was changed after you opened this page" in old_tab(role="admin").text
    assert not User.objects.get(username="operator").is_staff


def test_an_old_tab_cannot_undo_a_narrowed_allowance(admin):
    person = User.objects.create(username="pat")
    url = f"/admin/auth/user/{person.pk}/connections/"
    old_tab = opened(admin, url)
    opened(admin, url)(per_day="5")
    assert "was changed after you opened this page" in old_tab(per_day="500").text
    assert person.allowance.per_day == 5


@pytest.mark.drill
@pytest.mark.once
def test_back_and_reload_in_chromium_undo_nothing(page, serve, make_key, admin):
    User.objects.create_superuser("boss", password=PASSWORD)
    pat = User.objects.create(username="pat")
    make_key("alice", scopes=["weather", "news"])
    key = ApiKey.objects.get()
    feed = NewsFeed.objects.create(name="Wire", url="http://127.0.0.1:9/feed", topic="old")
    server = serve("--only", "web").ready()
    log_in(page, server, "boss")
    page.wait_for_url("**/admin/")

    def save(field, text):
        page.fill(f"[name={field}]", text)
        with page.expect_navigation():
            page.get_by_role("button", name="Save", exact=True).click()

    def leave_and_come_back(path, field, **meanwhile):
        page.goto(server.url + path)
        page.fill(f"[name={field}]", "unsaved")
        page.goto(f"{server.url}/admin/")
        opened(admin, path)(**meanwhile)
        page.go_back()
        save(field, "saved")

    key_page = f"/admin/keys/apikey/{key.pk}/change/"
    leave_and_come_back(key_page, "note", paused="on", scopes=["weather"])
    key.refresh_from_db()
    assert (key.note, key.paused, key.scopes) == ("saved", True, ["weather"])

    leave_and_come_back(f"/admin/auth/user/{pat.pk}/change/", "first_name", is_active=[])
    pat.refresh_from_db()
    assert (pat.first_name, pat.is_active) == ("saved", False)

    leave_and_come_back(f"/admin/auth/user/{pat.pk}/connections/", "team", scopes=["news"])
    assert (allowances.of(pat).team, allowances.of(pat).scopes) == ("saved", ["news"])

    # A value that was typed and saved is not typed in again by the browser.
    page.goto(f"{server.url}/admin/weathermcp_news/newsfeed/{feed.pk}/change/")
    save("topic", "mine")
    opened(admin, f"/admin/weathermcp_news/newsfeed/{feed.pk}/change/")(topic="theirs")
    page.go_back()
    save("name", "Cable")
    assert NewsFeed.objects.values_list("name", "topic").get() == ("Cable", "theirs")

    page.goto(server.url + key_page)
    page.fill("[name=per_day]", "500")
    opened(admin, key_page)(per_day="5")
    page.reload()
    expect(page.locator("[name=per_day]")).to_have_value("5")

    # Playwright switches the back-forward cache off, so this is the event that it would send.
    opened(admin, key_page)(per_day="6")
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect(page.locator("[name=per_day]")).to_have_value("6")
