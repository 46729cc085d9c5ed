"""The pages, sections and API routes that a family adds. `harbours` is the family."""

import re
import runpy
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client as Browser
from django.utils import timezone
from playwright.sync_api import expect

from tests.harness.console import PASSWORD, log_in, logged_in, open_tab
from weathermcp.accounts.sections import KEY_SECTIONS, PERSON_SECTIONS
from weathermcp.api import access, root
from weathermcp.console import tabs
from weathermcp.family.console import VIEW_HISTORY, console_page, person_section
from weathermcp.keys.models import ApiKey

pytestmark = pytest.mark.once

FAMILY, ACCOUNT = "tests.console.harbours", "/accounts/"


@pytest.fixture
def harbours(settings, monkeypatch):
    """Adds the family to this process for one test, and builds the URLs again with it."""
    import_module("weathermcp.urls")  # Our own pages register as the URLs are first built.
    monkeypatch.setattr(KEY_SECTIONS, "views", {})
    monkeypatch.setattr(PERSON_SECTIONS, "views", {})
    monkeypatch.setattr(access, "FAMILY_ROUTERS", [])
    ours = dict(tabs.PAGES)
    runpy.run_module(f"{FAMILY}.admin")
    monkeypatch.setattr(root, "api", runpy.run_path(root.__file__)["api"])
    urls = ModuleType("urls")
    vars(urls).update(runpy.run_path(Path(root.__file__).parents[1] / "urls.py"))
    (engine,) = settings.TEMPLATES
    folders = [*engine["DIRS"], Path(__file__).parent / "harbours/templates"]
    settings.ROOT_URLCONF, settings.TEMPLATES = urls, [engine | {"DIRS": folders}]
    yield
    for name in tabs.PAGES.keys() - ours.keys():
        del tabs.PAGES[name]


@pytest.fixture
def key_page(make_key):
    make_key("ferry", note="Dover", team="sea")
    return f"/admin/keys/apikey/{ApiKey.objects.get(name='ferry').pk}/change/"


def ferry():
    return ApiKey.objects.values_list("note", "team").get(name__startswith="ferry")


def section(page, title):
    """The hidden input of the section with this title."""
    found = re.search(f'<h2>{title}</h2>.*?name="(_section)" value="([^"]+)"', page.text, re.DOTALL)
    return {found[1]: found[2]}


def moor(browser, url, harbour, shown_to=None):
    form = section((shown_to or browser).get(url), "Home harbour") | {"harbour-name": harbour}
    return browser.post(url, form, follow=True)


def last_change(admin):
    change = admin.get("/admin/auditlog/logentry/").context["changes"][0]
    return change.actor, change.via, change.changes


def test_a_page_and_its_tab_are_for_those_with_its_permission(
    harbours, admin, operator, alice, http, key_page
):
    def labels(browser):
        return [tab["label"] for tab in browser.get("/admin/").context["tabs"]]

    staff = logged_in(User.objects.create(username="staff", is_staff=True))
    assert " Watches Harbours Harbour fees Tools" in " ".join(labels(admin))
    assert " Places Harbours Tools" in " ".join(labels(operator))
    assert labels(staff) == ["Dashboard"]
    visitors = (admin, operator, staff, alice, http)
    for url, statuses in {
        "/admin/harbours/": [200, 200, 403, 302, 302],
        "/admin/harbours/Dover/": [200, 200, 403, 302, 302],
        "/admin/harbour-fees/": [200, 403, 403, 302, 302],
    }.items():
        assert [each.get(url).status_code for each in visitors] == statuses
    page = operator.get("/admin/harbours/Dover/")
    assert "<li>ferry " in page.text
    assert [tab["label"] for tab in page.context["tabs"] if tab["is_current"]] == ["Harbours"]


def test_posting_to_a_page_needs_a_permission_of_its_own(harbours, admin, operator, key_page):
    assert operator.post("/admin/harbours/").status_code == 403
    assert admin.post("/admin/harbours/Dover/").status_code == 403  # No post_permission.
    assert ferry() == ("Dover", "sea")
    assert admin.post("/admin/harbours/").status_code == 302
    assert last_change(admin) == ("admin", "console", {"note": ["Dover", ""]})


@pytest.mark.parametrize(("route", "name"), [("usage/", "berths"), ("berths/", "usage")])
def test_a_page_cannot_take_another_pages_route_or_name(harbours, route, name):
    def view(request):
        pass

    view.__name__ = name
    with pytest.raises(ImproperlyConfigured, match="Another console page"):
        console_page(route, permission=VIEW_HISTORY)(view)


def test_a_keys_section_is_saved_apart_from_the_keys_own_form(harbours, admin, key_page):
    refused = moor(admin, key_page, "Atlantis")
    assert "No chart shows Atlantis." in refused.text
    assert (refused.text.count("errorlist"), 'value="ferry"' in refused.text) == (1, True)
    assert ferry() == ("Dover", "sea")
    assert "The harbour is saved." in moor(admin, key_page, "Cork").text
    assert ferry() == ("Cork", "sea")
    assert last_change(admin) == ("admin", "console", {"note": ["Dover", "Cork"]})

    own_form = {"name": "ferry", "scopes": "weather", "per_minute": "x", "harbour-name": "Hull"}
    refused = admin.post(key_page, own_form | {"per_day": 0})
    assert ("Enter a whole number" in refused.text, 'value="Cork"' in refused.text) == (True, True)
    assert admin.post(key_page, own_form | {"_section": "gone"}).status_code == 400
    assert ferry() == ("Cork", "sea")


def test_a_keys_section_is_read_only_to_an_operator_and_once_revoked(
    harbours, admin, operator, key_page
):
    staff = logged_in(User.objects.create(username="staff", is_staff=True))
    assert "<fieldset disabled>" not in admin.get(key_page).text
    assert re.search('<fieldset disabled>.*value="Dover"', operator.get(key_page).text, re.DOTALL)
    assert staff.get(key_page).status_code == 403
    for browser in (operator, staff):
        assert moor(browser, key_page, "Cork", shown_to=admin).status_code == 403
    ApiKey.objects.update(revoked_at=timezone.now())
    refused = moor(admin, key_page, "Cork").text
    assert ("revoked already" in refused, "<fieldset disabled>" in refused) == (True, True)
    assert ferry() == ("Dover", "sea")


def test_a_section_can_leave_itself_out(harbours, admin, key_page):
    assert "Home harbour" not in admin.get("/admin/keys/apikey/add/").text
    ApiKey.objects.update(from_environment=True)
    assert "Home harbour" not in admin.get(key_page).text


def test_a_person_edits_only_their_own_section(harbours, alice):
    bob = logged_in(User.objects.create(username="bob", first_name="Bergen"))
    refused = moor(alice, ACCOUNT, "Atlantis").text
    assert ("No chart shows Atlantis." in refused, refused.count("errorlist")) == (True, 1)
    saved = moor(alice, ACCOUNT, "<b>Cork</b>").text
    assert ('value="&lt;b&gt;Cork&lt;/b&gt;"' in saved, "Bergen" in saved) == (True, False)

    signed_out = Browser(SERVER_NAME="localhost")
    assert moor(signed_out, ACCOUNT, "Hull", shown_to=bob).request["PATH_INFO"].endswith("login/")
    without_a_token = Browser(SERVER_NAME="localhost", enforce_csrf_checks=True)
    without_a_token.cookies = bob.cookies
    assert moor(without_a_token, ACCOUNT, "Hull").status_code == 403
    assert bob.post(ACCOUNT, {"harbour-name": "Hull"}).status_code == 400
    homes = dict(User.objects.values_list("username", "first_name"))
    assert homes == {"alice": "<b>Cork</b>", "bob": "Bergen"}


def test_a_file_reaches_only_the_section_that_it_was_posted_to(harbours, alice):
    def upload(title):
        logbook = {"logbook": SimpleUploadedFile("log.csv", b"Dover\nCork\n")}
        return alice.post(ACCOUNT, section(alice.get(ACCOUNT), title) | logbook, follow=True).text

    assert "Read 2 lines." in upload("Logbook")
    refused = upload("Home harbour")
    assert ("Read 2 lines." in refused, refused.count("errorlist")) == (False, 1)


def test_a_section_that_returns_a_whole_response_to_a_get_is_named(harbours, alice):
    @person_section("Wrong")
    def whole_page(request, person):
        return tabs.render_page(request, "harbours/list.html", "Wrong")

    with pytest.raises(TypeError, match="whole_page must return HTML"):
        alice.get(ACCOUNT)


def test_api_routes_have_the_apis_keys_scopes_and_audit_trail(
    harbours, http, admin, make_key, key_page
):
    url = f"/api/v1/keys/{ApiKey.objects.get().pk}/harbour"
    plain, reader, writer = (
        {"Authorization": f"Bearer {make_key(scope, scopes=[scope])}"}
        for scope in ("weather", "admin:read", "admin:write")
    )
    callers = ({}, {"Authorization": "Bearer wrong"}, plain, reader, writer)
    assert [http.get(url, headers=h).status_code for h in callers] == [401, 401, 403, 200, 200]
    assert admin.get(url).status_code == 401  # A console session is no key.
    refused = [http.put(url, json={"name": "Hull"}, headers=h).status_code for h in callers[:-1]]
    assert (refused, ferry()) == ([401, 401, 403, 403], ("Dover", "sea"))
    assert http.put(url, json={}, headers=writer).json()["detail"][0]["loc"] == ["body", "name"]
    assert http.put(url, json={"name": "Cork"}, headers=writer).status_code == 200
    assert http.get(url, headers=reader).json() == {"name": "Cork"}
    assert last_change(admin) == ("admin:write", "api", {"note": ["Dover", "Cork"]})
    assert "/api/v1/keys/{id}/harbour" in http.get("/api/v1/openapi.json").json()["paths"]


def test_an_api_routes_own_refusal_reaches_the_caller(harbours, http, make_key, key_page):
    url = f"/api/v1/keys/{ApiKey.objects.get().pk}/harbour"
    writer = {"Authorization": f"Bearer {make_key('writer', scopes=['admin:write'])}"}
    closed = http.put(url, json={"name": "Pompeii"}, headers=writer)
    assert (closed.status_code, closed.json()) == (400, {"detail": "That harbour is closed."})
    unknown = http.put(url, json={"name": "Atlantis"}, headers=writer)
    assert (unknown.status_code, unknown.json()["detail"]) == (
        422,
        [{"type": "value_error", "loc": ["body"], "msg": "No chart shows Atlantis."}],
    )


def test_a_page_takes_no_method_whose_changes_the_audit_trail_would_not_attribute(harbours, admin):
    for send in (admin.put, admin.patch, admin.delete):
        assert send("/admin/harbours/").status_code == 403


@pytest.mark.drill
def test_an_installed_family_is_used_in_a_browser(page, serve, make_key, key_page):
    User.objects.create_superuser("boss", password=PASSWORD)
    server = serve("--only", "web", EXTRA_TOOL_FAMILIES=FAMILY).ready()
    page.set_viewport_size({"width": 1100, "height": 600})
    log_in(page, server, "boss")
    page.wait_for_url("**/admin/")
    for url in (key_page, ACCOUNT):
        page.goto(server.url + url)
        page.get_by_label("Harbour").fill("Atlantis")
        page.get_by_role("button", name="Moor").click()
        expect(page.get_by_text("No chart shows Atlantis.")).to_be_in_viewport()
        page.get_by_label("Harbour").fill("Cork")
        page.get_by_role("button", name="Moor").click()
        expect(page.get_by_text("The harbour is saved.")).to_be_in_viewport()
    assert User.objects.get().first_name == "Cork"

    page.goto(f"{server.url}/admin/")
    open_tab(page, "Harbours")
    expect(page.locator(".rows li")).to_have_text(["ferry Cork"])
    url = f"/api/v1/keys/{ApiKey.objects.get().pk}/harbour"
    reader = {"Authorization": f"Bearer {make_key(scopes=['admin:read'])}"}
    assert server.http.get(url, headers=reader).json() == {"name": "Cork"}
