"""What the console's pages do and refuse. tests/processes/test_browser.py uses them in earnest."""

import csv
import io
import re
from html import unescape
from itertools import product

import pytest
from auditlog.models import LogEntry
from axes.models import AccessAttempt
from django.contrib.auth.models import Group, User
from django.test import Client as Browser
from django.urls import get_resolver

from tests.harness.client import Client, message
from tests.harness.console import listed, logged_in
from tools.weather.models import Place
from weathermcp.datasets.models import StoredData
from weathermcp.health.models import Incident
from weathermcp.history.models import Record
from weathermcp.keys.models import ApiKey
from weathermcp.storage import memory

HISTORY = "/admin/history/record/"


@pytest.fixture
def traffic(mcp, http, make_key):
    for city in ("London", "London", "Qqqqzz"):
        mcp.call("get_weather", city=city)
    Client(http, make_key("other")).call("compare_weather", cities=["London", "Oslo"])
    Client(http, "wrong").rpc("ping")


@pytest.mark.parametrize("span", ["hour", "day", "week", "month"])
def test_each_dashboard_figure_links_to_as_many_requests(operator, traffic, span):
    context = operator.get(f"/admin/?range={span}").context
    tiles = {tile.label: (tile.value, listed(operator, tile.url)) for tile in context["tiles"]}
    assert (tiles["Requests"], tiles["Errors"]) == (("5", 5), ("2", 2))
    assert (tiles["Cache hits"], tiles["Availability"]) == (("33.3%", 1), ("100%", 4))
    assert 1 <= tiles["p99 latency"][1] <= 4
    ranked = {
        row.label or row.value: (row.calls, listed(operator, url))
        for ranking in context["rankings"]
        for row, url, _ in ranking["rows"]
    }
    assert ranked == {
        "tester": (3, 3),
        "other": (1, 1),
        "get_weather": (3, 3),
        "compare_weather": (1, 1),
        "London, England, United Kingdom": (3, 3),
        "Oslo, Norway": (1, 1),
    }
    assert sum(listed(operator, column.url) for column in context["charts"][0].columns[-2:]) == 5


def test_an_empty_install_shows_the_next_step_and_what_is_unset(admin):
    page = admin.get("/admin/").text
    assert "Create a key" in page
    assert "OPERATOR_CONTACT" in page


def test_history_is_searched_filtered_and_exported(operator, traffic):
    request_id = Record.objects.get(outcome="tool_error").request_id
    queries = [
        f"q={request_id}",
        "q=oslo",
        "q=nowhere",
        "cache=miss&tool=get_weather",
        "last=hour&outcome=ok",
    ]
    assert [listed(operator, f"{HISTORY}?{query}") for query in queries] == [1, 1, 0, 1, 3]
    body = b"".join(operator.get(f"{HISTORY}export.csv?outcome=tool_error").streaming_content)
    (row,) = csv.DictReader(io.StringIO(body.decode("utf-8-sig")))
    assert row["request_id"] == request_id


@pytest.mark.parametrize(
    "query",
    [
        "key=x",
        "last=ever",
        "slower_than=x",
        "time__gte=x",
        "q=%00",
        "tool=%00",
        "since=0001-01-01&until=9999-12-31",
        "since=0001-01-01T00:00%2B14:00",
        "since=0001-01-01&until=9999-12-30",
        "cursor=99999999999999999999_1",
        "cursor=1_99999999999999999999999",
        "by=colour",
        "since=9999-12-31T01:00&until=",
        "key=99999999999999999999999",
    ],
)
def test_a_bad_filter_is_no_server_error(operator, traffic, query):
    usage = ("/admin/usage/", "/admin/usage/export.csv")
    lists = (HISTORY, "/admin/weather/place/", "/admin/keys/apikey/")
    for url in (*lists, *usage, f"{HISTORY}export.csv"):
        assert operator.get(f"{url}?{query}").status_code in (200, 302, 400)


def test_callers_text_stays_text(admin, http, make_key):
    markup = "<img src=x onerror=alert(1)>"
    mcp = Client(http, make_key(markup, note=markup, team=markup))
    mcp.post(
        message("tools/call", {"name": "get_weather", "arguments": {"city": markup}}),
        headers={"User-Agent": markup},
    )
    key, record = ApiKey.objects.get(), Record.objects.get()
    for url in (
        "/admin/",
        *("/admin/usage/", "/admin/usage/?by=team", "/admin/auditlog/logentry/"),
        *(HISTORY, f"{HISTORY}?q={markup}", f"{HISTORY}?{markup}=1"),
        f"{HISTORY}{record.pk}/change/",
        f"/admin/keys/apikey/{key.pk}/change/",
    ):
        page = admin.get(url).text
        assert markup not in page
        assert markup in unescape(page)


def test_an_operator_can_read_everything_and_change_nothing(operator, traffic, settings):
    settings.OPENAI_API_KEY = "sk-made-up"
    key, place, record = ApiKey.objects.first(), Place.objects.first(), Record.objects.first()
    key_url, place_url = f"/admin/keys/apikey/{key.pk}", f"/admin/weather/place/{place.pk}/change/"
    tabs = [tab["url"] for tab in operator.get("/admin/").context["tabs"]]
    assert len(tabs) == 9
    for url in (*tabs, f"{key_url}/change/", place_url, f"{HISTORY}{record.pk}/change/"):
        assert operator.get(url).status_code == 200, url
    for url in (
        *(f"{key_url}/{verb}/" for verb in ("change", "rotate", "revoke", "erase", "delete")),
        *("/admin/keys/apikey/add/", "/admin/weather/place/add/", "/admin/auth/user/add/"),
        *("/admin/auditlog/logentry/", "/admin/axes/accessattempt/1/unlock/"),
        *(place_url, "/admin/try/?tool=vector-store-create"),
    ):
        assert operator.post(url, {"action": "purge"}).status_code == 403, url
    operator.post(
        "/admin/weather/report/",
        {"action": "purge", "_selected_action": StoredData.objects.first().pk},
    )
    assert StoredData.objects.count() == 4  # Two forecasts, and the warnings for each.


def test_staff_without_a_role_and_strangers_see_nothing(traffic, http):
    nobody = logged_in(User.objects.create(username="nobody", is_staff=True))
    assert "tester" not in nobody.get("/admin/").text
    for url in (
        HISTORY,
        f"{HISTORY}export.csv",
        "/admin/try/",
        "/admin/usage/",
        "/admin/usage/export.csv",
    ):
        assert (nobody.get(url).status_code, http.get(url).status_code) == (403, 302)


def test_not_even_an_admin_can_edit_history_or_delete_a_used_key(admin, traffic, make_key):
    record = Record.objects.filter(key_name="tester").first()
    for url in (
        f"{HISTORY}{record.pk}/change/",
        f"{HISTORY}{record.pk}/delete/",
        f"/admin/keys/apikey/{record.key_id}/delete/",
    ):
        assert admin.post(url, {"post": "yes"}).status_code == 403
    make_key("unused")
    admin.post(
        f"/admin/keys/apikey/{ApiKey.objects.get(name='unused').pk}/delete/", {"post": "yes"}
    )
    assert ApiKey.objects.count() == 2


def test_list_actions_pin_refresh_and_purge(admin, mcp, upstreams):
    mcp.answer("get_weather", city="London")
    forecasts = upstreams["open_meteo_forecast"]

    def act(action, model=Place, page="place", **which):
        form = {"action": action, "_selected_action": model.objects.get(**which).pk}
        return admin.post(f"/admin/weather/{page}/", form, follow=True).text

    assert "Pinned: 1" in act("pin")
    assert "Unpinned: 1" in act("unpin")
    assert "Refreshed: 1" in act("refresh_now")
    assert "purged: 1" in act("purge", StoredData, "report", dataset="forecast")
    mcp.answer("get_weather", city="London")
    assert len(forecasts.calls) == 3
    forecasts.fault = upstreams["met_norway"].fault = "html"
    assert "Refreshed 0 of 1" in act("refresh_now")


def test_stored_data_is_listed_by_kind_and_place(operator, mcp):
    for tool, city in (("get_weather", "Oslo"), ("get_weather", "Rome"), ("get_alerts", "Oslo")):
        mcp.answer(tool, city=city)
    queries = ("", "kind=forecast", "q=oslo", "provider=met-norway")
    assert [listed(operator, f"/admin/weather/report/?{query}") for query in queries] == [
        4,  # With Italy's feed of warnings.
        2,
        2,
        1,
    ]
    oslo = f"/admin/weather/place/{Place.objects.get(name='Oslo').pk}/change/"
    assert oslo in operator.get("/admin/weather/report/").text


def test_demo_data_says_so_and_is_never_served_outside_a_demo(
    mcp, admin, http, upstreams, settings
):
    settings.SIMULATOR_URL = upstreams.url
    for tool, arguments in [
        ("get_weather", {"city": "London"}),
        ("get_alerts", {"city": "Rome"}),
        ("find_place", {"query": "Rome"}),
        ("compare_weather", {"cities": ["Rome", "London"]}),
    ]:
        assert mcp.text(tool, **arguments).startswith("Simulated data")
    assert mcp.answer("get_weather", city="London")["source"]["provider"] == "simulated"
    for page in (admin.get(HISTORY), http.get("/admin/login/"), http.get("/health"), http.get("/")):
        assert "data is simulated" in page.text

    settings.SIMULATOR_URL = ""
    memory.clear_all()  # A real server is another process.
    assert [
        listed(admin, url) for url in (HISTORY, "/admin/weather/place/", "/admin/weather/report/")
    ] == [0, 0, 0]
    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = "html"
    assert "unavailable" in mcp.refusal("get_weather", city="London")


def test_no_address_lets_an_operator_change_anything(operator, admin, traffic):
    """Every route of the site is tried, so one that is added later is too."""
    Browser(SERVER_NAME="localhost").post("/admin/login/", {"username": "x", "password": "x"})
    models = [ApiKey, User, Group, Place, StoredData, AccessAttempt, LogEntry, Incident]
    ids = {
        str(pk)
        for model in (*models, Record)
        for pk in model.objects.values_list("pk", flat=True)[:1]
    }
    routes = {
        re.sub(r"%\(\w+\)s", pk, forms[0][0])
        for name, (forms, *_) in get_resolver().namespace_dict["admin"][1].reverse_dict.items()
        for pk in ids
        if isinstance(name, str) and name not in ("logout", "app_list", "view_on_site")
    }

    def everything():
        return [list(model.objects.values()) for model in models], Record.objects.filter(
            detail="full"
        ).count()

    before = everything()
    assert len(routes) > 50
    for route, action in product(routes - {"try/"}, ("delete_selected", "purge")):
        form = {"action": action, "_selected_action": sorted(ids), "post": "yes", "name": "new"}
        assert operator.post(f"/admin/{route}", form).status_code < 500, route
    assert everything() == before


@pytest.mark.parametrize(
    ("url", "words"),
    [
        (HISTORY, "No requests yet"),
        ("/admin/usage/", "will be summed here"),
        ("/admin/keys/apikey/", "No keys yet"),
        ("/admin/weather/place/", "No places yet"),
        ("/admin/weather/report/", "Nothing is stored yet"),
        ("/admin/health/incident/", "No incidents so far"),
        ("/admin/axes/accessattempt/", "No failed logins"),
    ],
)
def test_an_empty_tab_says_what_will_appear(admin, url, words):
    page = admin.get(url).text
    assert words in page
    assert 'class="paginator"' not in page


def test_error_pages_are_our_own_and_lead_on(operator, http):
    pages = {
        400: http.get("/", headers={"Host": "elsewhere.example"}),
        403: operator.get("/admin/auth/user/"),
        404: operator.get("/admin/no-such-page/"),
    }
    for status, page in pages.items():
        assert (page.status_code, "Go to the dashboard" in page.text) == (status, True)


def test_places_and_forecasts_are_found_as_people_type_them(operator, mcp):
    for city in ("São Paulo", "Oslo", "Mumbai"):
        mcp.answer("get_forecast", city=city)
    searches = {"sao paulo": "São Paulo", "SÃO": "São Paulo", "Oslo, Norway": "Oslo"}
    for tab, only in (
        ("/admin/weather/place/", {}),
        ("/admin/weather/report/", {"kind": "forecast"}),
    ):
        for typed, name in (searches | {"Mumbai, India": "Mumbai"}).items():
            page = operator.get(tab, {"q": typed} | only)
            assert page.context["cl"].result_count == 1, (tab, typed)
            assert f">{name}, " in page.text
