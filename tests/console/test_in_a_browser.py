"""An admin's and an operator's daily work, in Chromium."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import mcp as sdk
import pytest
from django.contrib.auth.models import Group, User
from playwright.sync_api import expect

from tests.harness.console import PASSWORD, log_in, open_tab

pytestmark = pytest.mark.drill


def london_through_the_sdk(url, mode):
    async def ask():
        async with sdk.Client(url, mode=mode) as client:
            return (await client.call_tool("get_weather", {"city": "London"})).structured_content

    with ThreadPoolExecutor() as pool:  # Playwright has this thread's event loop.
        return pool.submit(asyncio.run, ask()).result()


def assert_nothing_is_off_a_phones_screen(page):
    page.set_viewport_size({"width": 390, "height": 700})
    rightmost = """Math.max(...[...document.querySelectorAll("html, #content td, #content th")]
        .map((each) => each.getBoundingClientRect().left + each.scrollWidth))"""
    for group in page.locator(".tabs a").all_inner_texts():
        open_tab(page, group)
        for tab in page.locator(".subtabs a").all_inner_texts() or [group]:
            open_tab(page, tab)
            assert page.evaluate(rightmost) <= 390, tab


def test_from_a_first_start_to_a_call_in_the_history(page, serve, new_install):
    server = serve("--demo", **new_install).ready()
    credentials = new_install["WEATHERMCP_HOME"] / "first-start.txt"
    password, first_key = re.findall(r"(?:Password|API key): +(\S+)", credentials.read_text())
    assert credentials.stat().st_mode & 0o777 == 0o600
    assert str(credentials) in server.log
    assert server.client(first_key).rpc("ping").status_code == 200

    log_in(page, server, "admin", password)
    open_tab(page, "Keys")
    page.get_by_role("link", name="Add API key").click()
    page.get_by_label("Name:", exact=True).fill("alice")
    page.get_by_role("button", name="Create key").click()
    page.get_by_role("button", name="Copy the key").click()
    expect(page.get_by_role("button", name="Copy the key")).to_have_text("Copied")
    key = page.evaluate("navigator.clipboard.readText()")
    page.go_back()
    page.get_by_role("button", name="Create key").click()
    expect(page.locator(".clients pre", has_text=key)).to_have_count(10)
    expect(page.locator(".clients pre:visible")).to_contain_text("claude mcp add")
    page.get_by_text("Codex", exact=True).click()
    expect(page.locator(".clients pre:visible")).to_contain_text("[mcp_servers.weathermcp]")

    for mode in ("auto", "legacy"):
        answer = london_through_the_sdk(f"{server.url}/mcp/{key}", mode)
        assert (answer["place"]["name"], answer["source"]["provider"]) == ("London", "simulated")
    open_tab(page, "History")
    calls = page.locator("#result_list tr", has_text="London, England").filter(has_text="alice")
    expect(calls).to_have_count(2)
    calls.last.get_by_role("link").click()
    expect(page.locator(".field-revision")).to_contain_text("2026-07-28")
    assert server.stop() == 0
    assert not any(secret in server.log for secret in (password, first_key, key))


def test_an_admins_day(page, serve, make_key):
    User.objects.create_superuser("admin", password=PASSWORD)
    server = serve("--only", "web").ready()
    old = server.client(make_key("alice"))
    log_in(page, server, "admin")

    def edit_key():
        open_tab(page, "Keys")
        page.get_by_role("link", name="alice").click()

    edit_key()
    old_tab = page.context.new_page()
    old_tab.goto(page.url)
    for paused, status in ((True, 401), (False, 200)):
        edit_key()
        page.get_by_label("Paused").set_checked(paused)
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator(".messagelist")).to_contain_text("changed")
        if paused:
            old_tab.get_by_label("Team").fill("Travel")
            old_tab.get_by_role("button", name="Save", exact=True).click()
            expect(old_tab.locator(".field-team")).to_have_text("Travel")
        assert old.rpc("ping").status_code == status
    edit_key()
    page.get_by_role("link", name="Rotate").click()
    page.get_by_role("combobox").select_option(label="Not at all")
    page.get_by_role("button", name="Rotate").dblclick()
    new = server.client(page.locator("#secret pre").inner_text())
    page.go_back()
    page.get_by_role("button", name="Rotate").click()
    expect(page.locator("#secret pre")).to_have_text(new.key)
    assert (old.rpc("ping").status_code, new.rpc("ping").status_code) == (401, 200)
    edit_key()
    page.get_by_role("link", name="Revoke").click()
    page.get_by_role("button", name="Revoke for good").click()
    expect(page.locator("#result_list")).to_contain_text("Revoked")
    assert new.rpc("ping").status_code == 401
    page.go_back()
    expect(page.locator(".messagelist")).to_contain_text("revoked already")
    page.get_by_role("link", name="Erase details").click()
    page.get_by_role("button", name="Erase for good").click()
    page.get_by_role("link", name="Changes").click()
    actions = ["erase", "revoke", "rotate", "resume", "update", "pause", "create"]
    expect(page.locator("#result_list .pill")).to_have_text(actions)

    open_tab(page, "Places")
    page.get_by_role("link", name="Add place").click()
    for name in ("Lodnon", "Leeds"):
        page.get_by_label("Place").fill(name)
        page.get_by_role("button", name="Pin").click()
        expect(page.locator("#content")).to_contain_text(
            "Did you mean" if name == "Lodnon" else "Pinned"
        )
    expect(page.locator(".chart")).to_have_count(2)
    page.get_by_role("button", name="Purge").click()
    expect(page.get_by_text("No forecast is stored")).to_be_visible()
    page.get_by_role("button", name="Refresh now").click()
    expect(page.locator(".field-age")).to_contain_text("Fresh")

    open_tab(page, "Users")
    page.get_by_role("link", name="Add user").click()
    page.get_by_label("Username").fill("olive")
    for field in ("#id_password1", "#id_password2"):
        page.fill(field, PASSWORD)
    page.get_by_label("Role").select_option("Operator")
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url("**/change/")
    assert User.objects.filter(username="olive", is_staff=True, groups__name="Operators").exists()

    alice = server.client(make_key("a" * 100, team="t" * 100))
    alice.answer("compare_weather", cities=["Leeds", "Portland"])
    assert_nothing_is_off_a_phones_screen(page)


def test_an_operators_day(page, serve, make_key):
    operator = User.objects.create_user("olive", password=PASSWORD, is_staff=True)
    operator.groups.add(Group.objects.get(name="Operators"))
    server = serve("--only", "web").ready()
    client = server.client(make_key("alice"))
    told = client.answer("get_weather", city="Oslo")["summary"]
    seen = client.refusal("get_weather", city="Lodnon")
    log_in(page, server, "olive")

    open_tab(page, "History")
    page.get_by_label("Search").fill("oslo")
    page.get_by_label("From").fill("2020-01-01 14:00")
    page.get_by_role("button", name="Filter").click()
    page.locator("#result_list tbody a").click()
    expect(page.locator("#told")).to_contain_text(told)
    page.go_back()
    page.get_by_role("link", name="Search for oslo").click()
    expect(page.locator("#extent")).to_contain_text("2 requests")

    open_tab(page, "Usage")
    page.get_by_role("button", name="By tool").click()
    expect(page.locator("#usage tbody tr > :not(:last-child)")).to_have_text(
        ["get_weather", "2", "1"]
    )

    open_tab(page, "Dashboard")
    page.locator(".chart", has_text="Requests").locator("rect.bad").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    assert download.value.path().read_text().count("tool_error") == 1
    page.locator("#result_list tbody a").click()
    expect(page.locator(".field-error")).to_contain_text(seen)

    open_tab(page, "Try a tool")
    page.get_by_role("link", name="get_forecast").click()
    page.get_by_label("city", exact=True).fill("Oslo")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#reply")).to_contain_text("cache hit")
    expect(page.locator("#reply tbody tr")).to_have_count(3)
    open_tab(page, "Keys")
    expect(page.get_by_role("link", name="Add API key")).to_have_count(0)

    assert_nothing_is_off_a_phones_screen(page)
    open_tab(page, "Try a tool")
    page.get_by_role("link", name="compare_weather").click()
    page.get_by_role("button", name="London, Paris, Rome").click()
    page.frame_locator("iframe").locator("footer").wait_for()
    expect(page.frame_locator("iframe").get_by_role("heading", name="London")).to_be_visible()
    expect(page.locator("#reply h2")).to_be_in_viewport()

    page.get_by_role("button", name="Log out").click()
    for password in (*["wrong"] * 5, PASSWORD):
        log_in(page, server, "olive", password)
    expect(page.get_by_text("Too many wrong logins")).to_be_visible()
