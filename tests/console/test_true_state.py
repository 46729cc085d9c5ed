"""In Chromium: the navigation, searches, and pages that must show things as they are."""

import re
import socket
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.utils import timezone
from oauth2_provider.models import AccessToken
from playwright.sync_api import expect

from tests.harness.console import PASSWORD, log_in, logged_in, open_tab
from tests.harness.oauth import App, allow
from tests.harness.programs import free_port
from tests.harness.sign_in import code_of
from tools.weather.models import Place
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey, EarlierSecret
from weathermcp.simulation import Response

pytestmark = [pytest.mark.drill, pytest.mark.once]

FAMILY = """
from weathermcp.family.console import VIEW_HISTORY, Tab, console_page, render_page

for tab in (Tab(55, "Tide gauges"), Tab(56, "Harbour fees"), Tab(57, "Crews", under="Keys")):
    view = lambda request: render_page(request, "admin/base_site.html", "A family's page")
    view.__name__ = f"page{tab.position}"
    console_page(f"{view.__name__}/", permission=VIEW_HISTORY, tab=tab)(view)
"""
PHONE, DESKTOP = {"width": 390, "height": 700}, {"width": 1280, "height": 800}


def sign_in_as(page, server, user):
    """Skip the form, whose password hash is slow."""
    session = logged_in(user).cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": server.url}])
    page.goto(f"{server.url}/{'admin' if user.is_staff else 'accounts'}/")


def boss():
    return User.objects.get_or_create(username="boss", is_staff=True, is_superuser=True)[0]


def search(page, text):
    page.locator("[name=q]").fill(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_each_row_of_tabs_is_one_line_also_with_a_familys(page, serve, tmp_path):
    (tmp_path / "quays").mkdir()
    (tmp_path / "quays/__init__.py").touch()
    (tmp_path / "quays/admin.py").write_text(FAMILY)
    server = serve("--only", "web", PYTHONPATH=tmp_path, EXTRA_TOOL_FAMILIES="quays").ready()
    operator = User.objects.create(username="olive", is_staff=True)
    operator.groups.add(Group.objects.get(name="Operators"))
    tops = "links => new Set(links.map((link) => link.getBoundingClientRect().top)).size"
    for user, access in ((operator, ["Keys"]), (boss(), ["Keys", "Users", "Failed logins"])):
        sign_in_as(page, server, user)
        for screen in (DESKTOP, PHONE):
            page.set_viewport_size(screen)
            for group in ("Dashboard", "Places", "Harbour fees", "Tools", "Access"):
                open_tab(page, group)
                assert page.locator(".tabs a").evaluate_all(tops) == 1
                assert page.locator(".subtabs a").evaluate_all(tops) <= 1
                assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
                expect(page.locator(".tabs [aria-current]")).to_be_in_viewport(ratio=0.95)
        expect(page.locator(".subtabs a")).to_have_text([*access, "Crews"])


def test_an_admin_finds_things_and_is_told_why(page, serve, make_key, upstreams):
    server = serve("--only", "web", MCP_API_KEY="a-secret-with-no-prefix").ready()
    visited = []
    page.on("request", lambda request: visited.append(request.url))
    sign_in_as(page, server, boss())

    oldest, _ = make_key("alice"), make_key("bob")
    key = ApiKey.objects.get(name="alice")
    older, newest = (issuing.rotate(key, overlap=timedelta(hours=1)) for _ in range(2))
    EarlierSecret.objects.filter(hint=oldest[:9]).update(hint="")  # As after an upgrade.
    open_tab(page, "Keys")
    for typed, names in {
        oldest: ["alice"],
        f'"Authorization": "Bearer {older}"': ["alice"],
        newest[:20]: ["alice"],
        "a-secret-with-no-prefix": ["MCP_API_KEY"],
        "bob": ["bob"],
        "wmcpa_" + "x" * 40: [],
    }.items():
        search(page, typed)
        expect(page.locator("#result_list .field-name")).to_have_text(names)
    secrets = (oldest[:10], older[:10], newest[:10], "with-no-prefix", "xxxxxxxx")
    assert not any(secret in url for secret in secrets for url in visited)

    for terms in ({"per_day": 500}, {"name": "carol"}, {"name": "dora"}, {"paused": True}):
        issuing.update(key, terms)
    call_command("channels", "add", "Desk", "json://127.0.0.1:9/", "--key", "bob")
    open_tab(page, "Audit")
    whole_life = ["pause", "update", "update", "update", "rotate", "rotate", "create"]
    for typed, actions in {
        **dict.fromkeys(("alice", "Carol", "key dora"), whole_life),
        "per_day dora": ["update", "create"],
        "channel": ["create"],
    }.items():
        search(page, typed)
        expect(page.locator("#result_list .pill")).to_have_text(actions)
    expect(page.locator("#result_list")).to_contain_text("owner none → key bob")

    open_tab(page, "Places")
    page.get_by_role("link", name="Add place").click()
    page.get_by_label("Place").fill("Springfield")
    page.get_by_role("button", name="Pin", exact=True).click()
    expect(page.locator("#matches")).to_contain_text("Springfield, Missouri")
    assert not Place.objects.exists()
    page.get_by_role("button", name="Choose Springfield, Illinois").click()
    expect(page.locator(".messagelist")).to_contain_text("Refreshed: 1")
    assert list(Place.objects.values_list("region", "pinned")) == [("Illinois", True)]
    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = Response(b"", 500)
    page.get_by_role("button", name="Refresh now").click()
    reasons = "Refreshed 0 of 1. open-meteo failed: .*500.* met-norway failed: .*500"
    expect(page.locator(".messagelist")).to_contain_text(re.compile(reasons))

    page.set_viewport_size(PHONE)
    open_tab(page, "Admin API")
    route = page.locator(".opblock-summary-path", has_text="/api/v1/usage")
    route.click()
    expect(page.get_by_role("button", name="Try it out")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.locator("meta[name=viewport]").count() == 1
    for scheme, is_light_text in (("dark", True), ("light", False)):
        page.emulate_media(color_scheme=scheme)
        red = "(text) => getComputedStyle(text).color.match(/\\d+/)[0] > 128"
        page.wait_for_function(
            f"([text, wanted]) => ({red})(text) === wanted",
            arg=[route.element_handle(), is_light_text],
        )
    assert all(url.startswith((server.url, "data:")) for url in visited)
    assert server.stop() == 0
    assert not any(secret in server.log for secret in secrets)


def test_a_persons_sign_in_and_connections(page, serve, admin):
    port = free_port()
    public = {"OAUTH_ENABLED": "1", "PUBLIC_URL": f"http://127.0.0.1:{port}"}
    server = serve("--only", "web", port=port, **public).ready()
    pat = User.objects.create_user("pat", password=PASSWORD)
    log_in(page, server, "pat")
    page.get_by_role("link", name="Set it up").click()
    secret = page.locator(".copyable pre").inner_text()
    page.get_by_label("Code from the app").fill(code_of(secret))
    page.get_by_role("button", name="Turn on").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("You are signed out")).to_be_visible()
    log_in(page, server, "pat")
    page.get_by_label("Code").fill(code_of(secret, steps_ahead=1))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Your account")).to_be_visible()

    app = App(server.http, redirect_uri=f"{server.url}/healthz")
    consoles = page.context.browser.new_page()
    sign_in_as(consoles, server, boss())

    def connect():
        tab = page.context.new_page()
        tab.goto(server.url + app.url())
        tab.get_by_role("button", name="Allow").click()
        tab.wait_for_url("**/healthz?*")
        app.exchange(re.search("code=([^&]+)", tab.url)[1]).raise_for_status()
        tab.close()

    def assert_shown(state, scopes):
        page.reload()
        own = page.locator(".connections").first
        expect(own).to_contain_text(f"Scopes: {scopes}.")
        expect(own.locator(".pill")).to_have_text([] if state == "Active" else [state])
        consoles.goto(f"{server.url}/admin/keys/apikey/?q=pat")
        expect(consoles.locator(".field-status")).to_have_text(state)
        assert consoles.locator(".field-allowed").inner_text().split("\n")[0] == scopes
        consoles.goto(f"{server.url}/admin/auth/user/{pat.pk}/connections/")
        expect(consoles.locator(".connections")).to_contain_text(f"{state} Scopes: {scopes}.")

    allow(admin, "pat", scopes=["weather", "preferences", "watches"])
    connect()
    assert_shown("Active", "preferences, watches, weather")
    allow(admin, "pat", scopes=["weather", "preferences"])
    assert_shown("Active", "preferences, weather")
    app.refresh(scope="weather").raise_for_status()
    assert_shown("Active", "weather")
    AccessToken.objects.update(expires=timezone.now() - timedelta(days=29))  # It can be refreshed.
    assert_shown("Active", "weather")
    app.post("/revoke", token=app.tokens["refresh_token"]).raise_for_status()
    assert_shown("Signed out", "preferences, weather")

    old_tab = page.context.new_page()
    old_tab.goto(page.url)
    page.get_by_role("button", name="Disconnect").click()
    expect(page.locator(".messagelist")).to_contain_text("is disconnected")
    connect()
    old_tab.get_by_role("button", name="Disconnect").click()
    expect(old_tab.locator(".messagelist")).to_contain_text("still has another")
    assert app.ping() == 200
    old_tab.get_by_role("button", name="Disconnect").click()
    expect(old_tab.locator(".messagelist")).to_contain_text("is disconnected")

    page.context.clear_cookies()
    for password in (*["wrong"] * 5, PASSWORD):
        log_in(page, server, "pat", password)
    expect(page.get_by_text("Too many wrong logins")).to_be_visible()


def test_a_demo_with_a_real_feed_and_with_bad_bodies(page, serve, make_key):
    server = serve("--demo").ready()
    secret = make_key(scopes=["news", "admin:write"])
    sign_in_as(page, server, boss())
    open_tab(page, "News feeds")
    page.get_by_role("link", name="Add news feed").click()
    page.get_by_label("Name").fill("The Gazette")
    page.get_by_label("Address").fill("http://127.0.0.1:9/world.xml")
    page.get_by_label("Topic").fill("local")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".messagelist")).to_contain_text("The demo does not fetch The Gazette")

    news = server.client(secret).answer("get_news", limit=50)
    assert {each["feed"].split()[0] for each in news["articles"]} == {"Sample"}
    assert "it has nothing from: The Gazette" in news["summary"]
    assert "does not fetch" in server.client(secret).refusal("get_news", topic="local")
    page.locator("#result_list").get_by_role("link", name="The Gazette").click()
    expect(page.locator("#stories li")).to_have_text(
        ["None, as the demo does not fetch this feed."]
    )
    open_tab(page, "News feeds")
    page.get_by_role("link", name="Sample business news").click()
    expect(page.locator("#stories li").first).to_contain_text("Bank of Veldoria holds")
    page.get_by_label("Name").fill("The Ledger")
    page.get_by_role("button", name="Save and continue").click()
    expect(page.locator("#stories")).not_to_contain_text("Veldoria")

    open_tab(page, "Keys")
    page.get_by_role("link", name="Add API key").click()
    page.get_by_label("Name:", exact=True).fill("long")
    page.locator("#id_note").evaluate(
        "(note) => { note.hidden = true; note.value = 'x'.repeat(5e6) }"
    )
    page.get_by_role("button", name="Create key").click()
    expect(page.locator("#content")).to_contain_text("over the limit")

    key = {"Authorization": f"Bearer {secret}"}
    refused = server.http.post("/api/v1/keys", headers=key, json={"name": "x" * 5_000_000})
    assert (refused.status_code, "over the limit" in refused.json()["detail"]) == (413, True)
    server.http.get("/admin/login/")
    for path in ("/admin/login/", "/accounts/login/"):
        for content_type, body in {
            "application/x-www-form-urlencoded": "a=b&" * 2000,
            "multipart/form-data": "There is no boundary.",
        }.items():
            reply = server.http.post(path, content=body, headers={"Content-Type": content_type})
            assert (reply.status_code, "malformed" in reply.text) == (400, True)
    for path in ("/api/v1/keys", "/admin/login/"):
        with socket.create_connection(("127.0.0.1", server.port)) as cut_short:
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
            cut_short.sendall(f"{head}Authorization: Bearer {secret}\r\n\r\n{{".encode())
            cut_short.shutdown(socket.SHUT_WR)
            cut_short.recv(1000)
    assert server.stop() == 0
    assert "Traceback" not in server.log
