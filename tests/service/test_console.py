"""What the console's pages do and refuse. tests/processes/test_browser.py uses them in earnest."""

import csv
import io
import re
from datetime import timedelta
from html import unescape

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client as Browser
from django.utils import timezone

from tests.harness.client import Client, message
from tools.weather.models import Place
from weathermcp.datasets.models import StoredData
from weathermcp.history import writer
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record
from weathermcp.keys.models import ApiKey
from weathermcp.storage import memory

HISTORY = "/admin/history/record/"


def logged_in(user):
    browser = Browser(SERVER_NAME="localhost")
    browser.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return browser


@pytest.fixture
def admin():
    return logged_in(User.objects.create(username="admin", is_staff=True, is_superuser=True))


@pytest.fixture
def operator():
    user = User.objects.create(username="operator", is_staff=True)
    user.groups.add(Group.objects.get(name="Operators"))
    return logged_in(user)


@pytest.fixture
def traffic(mcp, http, make_key):
    for city in ("London", "London", "Qqqqzz"):
        mcp.call("get_weather", city=city)
    Client(http, make_key("other")).call("compare_weather", cities=["London", "Oslo"])
    Client(http, "wrong").rpc("ping")


def listed(browser, url):
    return browser.get(url).context["cl"].result_count


@pytest.mark.parametrize("span", ["hour", "day", "week", "month"])
def test_each_dashboard_figure_links_to_as_many_requests(operator, traffic, span):
    context = operator.get(f"/admin/?range={span}").context
    tiles = {tile.label: (tile.value, listed(operator, tile.url)) for tile in context["tiles"]}
    assert (tiles["Requests"], tiles["Errors"]) == (("5", 5), ("2", 2))
    assert (tiles["Cache hits"], tiles["Availability"]) == (("33.3%", 1), ("100%", 0))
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


def test_a_search_finds_every_request_however_many_places_match(operator):
    places = [f"Évora {number}, Portugal" for number in range(600)]
    assert writer.write([Entry(place=place, places={place: place}) for place in places], 10)
    searches = {"portugal": 600, "évora 59": 11, "spain": 0}
    for term, expected in searches.items():
        export = operator.get(f"{HISTORY}export.csv", {"q": term})
        assert b"".join(export).count(b"Portugal") == expected


@pytest.mark.parametrize(
    "query",
    [
        "key=x",
        "last=ever",
        "slower_than=x",
        "time__gte=x",
        "q=%00",
        "tool=%00",
        "key=99999999999999999999999",
    ],
)
def test_a_bad_filter_is_no_server_error(operator, traffic, query):
    for url in (HISTORY, f"{HISTORY}export.csv", "/admin/weather/place/", "/admin/keys/apikey/"):
        assert operator.get(f"{url}?{query}").status_code in (200, 302, 400)


def test_callers_text_stays_text(admin, http, make_key):
    markup = "<img src=x onerror=alert(1)>"
    mcp = Client(http, make_key(markup, note=markup))
    mcp.post(
        message("tools/call", {"name": "get_weather", "arguments": {"city": markup}}),
        headers={"User-Agent": markup},
    )
    key, record = ApiKey.objects.get(), Record.objects.get()
    for url in (
        "/admin/",
        HISTORY,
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
    assert len(tabs) == 7
    for url in (*tabs, f"{key_url}/change/", place_url, f"{HISTORY}{record.pk}/change/"):
        assert operator.get(url).status_code == 200, url
    for url in (
        *(f"{key_url}/{verb}/" for verb in ("change", "rotate", "revoke", "delete")),
        *("/admin/keys/apikey/add/", "/admin/weather/place/add/", "/admin/auth/user/add/"),
        *(place_url, "/admin/try/?tool=vector-store-create"),
    ):
        assert operator.post(url, {"action": "purge"}).status_code == 403, url
    operator.post(
        "/admin/weather/report/",
        {"action": "purge", "_selected_action": StoredData.objects.first().pk},
    )
    assert StoredData.objects.count() == 2


def test_staff_without_a_role_and_strangers_see_nothing(traffic, http):
    nobody = logged_in(User.objects.create(username="nobody", is_staff=True))
    assert "tester" not in nobody.get("/admin/").text
    for url in (HISTORY, f"{HISTORY}export.csv", "/admin/try/"):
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


def test_a_new_secret_is_in_one_uncached_page_and_a_reload_does_not_rotate_again(admin, mcp, http):
    key = ApiKey.objects.get()
    form = {"overlap": "1", "replaces": key.hint}
    page = admin.post(f"/admin/keys/apikey/{key.pk}/rotate/", form)
    (secret,) = set(re.findall(r"wmcp_\w{40}", page.text))
    assert "no-store" in page["Cache-Control"]
    assert secret not in str(admin.cookies) + str(dict(admin.session))
    assert (
        "rotated already"
        in admin.post(f"/admin/keys/apikey/{key.pk}/rotate/", form, follow=True).text
    )
    assert [each.rpc("ping").status_code for each in (mcp, Client(http, secret))] == [200, 200]


def test_keys_are_filtered_by_state(admin, make_key):
    for days in (-1, 3, 60):
        make_key(expires_at=timezone.now() + timedelta(days=days, hours=1))
    counts = [
        listed(admin, f"/admin/keys/apikey/?state={state}")
        for state in ("active", "expired", "expiring")
    ]
    assert counts == [2, 1, 1]
    assert "Expires in 3\xa0days" in admin.get("/admin/keys/apikey/").text


def test_the_environments_key_can_be_limited_but_not_rotated(admin, http, settings):
    settings.MCP_API_KEY = "from-the-environment"
    mcp = Client(http, settings.MCP_API_KEY)
    mcp.rpc("ping")
    url = f"/admin/keys/apikey/{ApiKey.objects.get().pk}"
    assert "From the environment" in admin.get(f"{url}/change/").text
    assert admin.get(f"{url}/rotate/").status_code == 404
    admin.post(f"{url}/change/", {"per_minute": 0, "per_day": 0, "paused": "on"})
    assert mcp.rpc("ping").status_code == 401


def test_list_actions_pin_refresh_and_purge(admin, mcp, upstreams):
    mcp.answer("get_weather", city="London")
    forecasts = upstreams["open_meteo_forecast"]

    def act(action, model=Place, page="place"):
        form = {"action": action, "_selected_action": model.objects.get().pk}
        return admin.post(f"/admin/weather/{page}/", form, follow=True).text

    assert "Pinned: 1" in act("pin")
    assert "Unpinned: 1" in act("unpin")
    assert "Refreshed: 1" in act("refresh_now")
    assert "purged: 1" in act("purge", StoredData, "report")
    mcp.answer("get_weather", city="London")
    assert len(forecasts.calls) == 3
    forecasts.fault = upstreams["met_norway"].fault = "html"
    assert "Refreshed 0 of 1" in act("refresh_now")


def test_stored_data_is_listed_by_kind_and_place(operator, mcp):
    for tool, city in (("get_weather", "Oslo"), ("get_weather", "Rome"), ("get_alerts", "Oslo")):
        mcp.answer(tool, city=city)
    queries = ("", "kind=forecast", "q=oslo", "provider=met-norway")
    assert [listed(operator, f"/admin/weather/report/?{query}") for query in queries] == [
        3,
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
    memory.forget()  # A real server is another process.
    assert [
        listed(admin, url) for url in (HISTORY, "/admin/weather/place/", "/admin/weather/report/")
    ] == [0, 0, 0]
    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = "html"
    assert "unavailable" in mcp.refusal("get_weather", city="London")
