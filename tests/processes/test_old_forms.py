"""However Chromium brings an edit form back, saving it undoes no later change."""

import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect

from tests.harness.console import PASSWORD, log_in, opened
from tools.news.models import NewsFeed
from weathermcp.keys import allowances
from weathermcp.keys.models import ApiKey

pytestmark = [pytest.mark.drill, pytest.mark.once]


def test_back_and_reload_undo_nothing(page, serve, make_key, admin):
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
