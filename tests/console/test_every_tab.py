"""What holds on every tab: bad input, escaping, empty lists, error pages and the demo."""

from html import unescape
from itertools import product

import pytest

from tests.harness.client import Client, message
from tests.harness.console import listed
from weathermcp.history.models import Record
from weathermcp.keys.models import ApiKey
from weathermcp.storage import memory

HISTORY = "/admin/history/record/"
BAD_FILTERS = [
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
]


def test_a_bad_filter_is_no_server_error(operator, traffic):
    usage = ("/admin/usage/", "/admin/usage/export.csv")
    lists = (HISTORY, "/admin/weather/place/", "/admin/keys/apikey/")
    for url, query in product((*lists, *usage, f"{HISTORY}export.csv"), BAD_FILTERS):
        assert operator.get(f"{url}?{query}").status_code in (200, 302, 400), (url, query)


@pytest.mark.once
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


@pytest.mark.once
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


@pytest.mark.once
def test_error_pages_are_our_own_and_lead_on(operator, http):
    pages = {
        400: http.get("/", headers={"Host": "elsewhere.example"}),
        403: operator.get("/admin/auth/user/"),
        404: operator.get("/admin/no-such-page/"),
    }
    for status, page in pages.items():
        assert (page.status_code, "Go to the dashboard" in page.text) == (status, True)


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
