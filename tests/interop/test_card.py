"""The card in Chromium, through the official client and the official bridge."""

import json
from datetime import datetime

import httpx
import pytest

from tests.harness import meteoalarm
from tests.harness.browser import in_chromium
from tests.harness.client import MODERN
from tests.harness.weather import hours, rain
from tests.interop.card_host import ORIGIN, CardHost, bundled, serve_from
from tests.interop.peers import KEY, Node
from tools.weather.profiles import named_places, preferences, profile
from weathermcp.history.models import Record
from weathermcp.keys.models import Owner, environment_key
from weathermcp.wsgi import application

pytestmark = [pytest.mark.drill, pytest.mark.once]

MAINE = "geonames:4975802"
MARKUP = '<img src=x onerror="document.body.remove()"><b>'


@pytest.fixture(scope="module")
def browser_context():
    """Its time zone is that of none of the places."""
    with in_chromium(timezone_id="Pacific/Honolulu", locale="en-GB") as context:
        yield context


@pytest.fixture(scope="module")
def shared_host(browser_context, tmp_path_factory):
    bundle = bundled(Node(tmp_path_factory.mktemp("home")))
    with httpx.Client(transport=httpx.WSGITransport(application)) as http:
        yield CardHost(browser_context.new_page(), bundle, http, KEY)


@pytest.fixture
def host(shared_host, settings, clock, sky):
    """On a Friday morning. A script error, or a request by the card, fails the test."""
    settings.MCP_API_KEY = KEY
    clock("2026-12-25T09:20Z")
    sky()
    shared_host.reset()
    yield shared_host
    assert shared_host.errors == []
    assert set(shared_host.asked) <= {f"{ORIGIN}/host", f"{ORIGIN}/mcp"}


def last_call():
    record = Record.objects.filter(method="tools/call").latest("id")
    return record.tool, json.loads(record.arguments)


def readings(host, *keys):
    """What a screen reader says of the first chart after each key."""
    slider, said = host.card.get_by_role("slider").first, []
    for key in keys:
        slider.press(key)
        said.append(" ".join(slider.get_attribute("aria-valuetext").split()))
    return said


def icon_of(host, selector):
    return host.card.locator(f"{selector} .icon use").first.get_attribute("href")


def too_wide(host):
    """The elements that do not fit a page of 320 pixels."""
    return host.card.locator("main :not(svg *, .unseen, .words)").evaluate_all(
        """all => all.filter(each => each.checkVisibility())
            .filter(each => each.getBoundingClientRect().right > 320
                || (!each.matches('svg, .plot, .chart') && each.scrollWidth > each.clientWidth + 1
                    && each.clientWidth > 0))
            .map(each => each.outerHTML.slice(0, 80))"""
    )


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
def test_a_forecast_is_shown_and_a_click_asks_about_another_place(host, sky, revision):
    # 17:00 in Oregon, and 20:00 in Maine.
    sky({"2026-12-27T01:00Z": {"temperature": 15, "precipitation": 5.08, "code": 63}})
    assert host.connect(is_modern=revision == MODERN) == revision
    host.open("get_forecast")
    arguments = {"city": "Portland", "start": "tomorrow", "units": "imperial"}
    host.show("get_forecast", **arguments)

    assert host.text(".sky :is(.name, .where, .when, .big, .unit, .high, .low)") == [
        *("Portland", "Oregon, United States", "Sat 26 Dec", "59", "°F", "High", "Low 50°")
    ]
    assert host.text("footer [lang]") == ["Open-Meteo.com, GeoNames, CC BY 4.0, adapted"]
    assert host.text(".badge") == []
    wet_hour = "59°F · Moderate rain · 0.2 in"
    assert readings(host, "End", *["ArrowLeft"] * 6)[-1] == f"Sat 26 Dec, 17:00: {wet_hour}"

    host.card.get_by_role("button", name="Portland, Maine").press("Enter")
    host.card.get_by_text("Maine, United States").wait_for()
    assert last_call() == ("get_forecast", arguments | {"city": MAINE})
    assert host.text(":focus") == ["Portland"]
    assert readings(host, "End", *["ArrowLeft"] * 3)[-1] == f"Sat 26 Dec, 20:00: {wet_hour}"
    assert "Portland, Oregon" in host.text("button")  # The way back.
    host.page.wait_for_function("modelContexts[0]?.includes('Portland, Maine, United States')")
    host.page.wait_for_function(
        "height => document.querySelector('iframe').clientHeight === height",
        arg=host.card.evaluate("body => Math.ceil(body.getBoundingClientRect().height)"),
    )
    assert host.bridge("teardownResource", {}) == {}


def test_typical_and_past_weather_are_marked_and_have_their_year(host, sky):
    sky(precipitation=0.1, code=61)
    host.page.set_viewport_size({"width": 320, "height": 1200})
    host.open("get_forecast")
    host.show("get_forecast", city="Lisbon", start="3 April")
    assert host.text(".sky :is(.when, .condition, .badge)") == [
        *("3 Apr 2027", "Wet days: 100%", "Typical weather, not a forecast")
    ]
    assert (host.text(".note"), too_wide(host)) == ([], [])

    host.open("compare_weather")
    host.show("compare_weather", cities=["Leeds"], dates=["2025-12-25", "today", "April"])
    assert host.text("h1, .when, .badge") == [
        *("Comparison", "25 Dec 2025", "Past weather", "Fri 25 Dec"),
        *("1 Apr 2027 – 30 Apr 2027", "Typical weather, not a forecast"),
    ]
    assert (len(host.text(".note")), too_wide(host)) == (1, [])


def test_the_next_two_hours_are_shown_with_their_kind(host, upstreams):
    first = datetime.fromisoformat("2026-12-25T09:45Z").timestamp()
    upstreams.state["rates"] = lambda instant: 4 * (first <= instant < first + 1800)
    host.page.set_viewport_size({"width": 320, "height": 1200})
    host.open("get_weather")
    result = host.show("get_weather", city="Oslo")
    assert host.text(".panel:has(.nowcast) .covered")[0] == "Radar"
    assert host.text(".nowcast > p") == [
        "Rain From about 10:45 to 11:15 · 2 mm",
        "The hourly forecast or the current conditions differ",
    ]
    assert (host.card.locator(".nowcast .wet").count(), too_wide(host)) == (6, [])

    host.send({"city": "Oslo"}, result | {"_meta": {}})
    assert host.text(".nowcast") == ["Precipitation From about 10:45 to 11:15 · 2 mm"]

    upstreams.state["rates"] = lambda instant: 4 * (not first <= instant < first + 1800)
    host.show("get_weather", city="Paris")
    assert host.text(".nowcast > p")[0] == "Rain Until about 10:45 · Again from 11:15 · 6 mm"

    del upstreams.state["rates"]
    host.show("get_weather", city="Berlin")
    assert host.text(".panel:has(.nowcast) p") == ["15-minute model", "Dry Until at least 12:20"]

    upstreams.state["radar_coverage"] = "temporarily unavailable"
    host.show("get_weather", city="Stockholm")
    assert host.text(".nowcast") == []


def test_the_weather_now_has_night_forms_and_draws_nothing_for_what_is_unknown(host, sky):
    gap = {"temperature": None, "precipitation": None, "code": None}
    sky({"2026-12-25T12:00Z": gap}, temperature=-0.3, humidity=None)
    host.open("get_weather")
    result = host.call("get_weather", {"city": "Tokyo"})
    result["structuredContent"]["current"]["is_day"] = False  # As a real provider would say.
    host.send({"city": "Tokyo"}, result)

    assert host.text(".sky :is(.when, .big, b)") == ["Fri 25 Dec, 18:15", "0", "Clear"]
    assert host.text("dt") == ["Feels like", "Wind", "UV index", "Pressure", "Sunrise"]
    assert readings(host, *["ArrowRight"] * 3)[1:] == [
        "Fri 25 Dec, 20:00: −0.3°C · Clear · 0 mm",
        "Fri 25 Dec, 21:00: No data",
    ]
    assert (host.card.locator(".line").count(), host.card.locator(".dry").count()) == (2, 23)
    assert icon_of(host, ".sky") == "#icon-clear-night"
    # Every second hour from 18:00. The sun is up from 06:49 to 16:33.
    icons = host.card.locator(".plot use").evaluate_all("all => all.map(use => use.href.baseVal)")
    assert icons[:11] == ["#icon-clear-night"] * 7 + ["#icon-clear"] * 4


def without_meta(result):
    return {name: value for name, value in result.items() if name != "_meta"}


def test_the_weather_now_says_which_hours_it_has_at_each_detail(host, sky):
    sky({"2026-12-26T08:00Z": {"precipitation": 2, "code": 63, "probability": 80}})
    host.open("get_weather")
    day, six_hours = "Fri 25 Dec, 9:00 – Sat 26 Dec, 9:00", "Fri 25 Dec, 9:00 – 15:00"
    for detail, in_rows in (("summary", []), ("normal", [six_hours]), ("full", [day])):
        arguments = {"city": "London", "detail": detail}
        result = host.show("get_weather", **arguments)
        assert host.text(".covered") == [day]
        assert readings(host, "End") == [
            "Sat 26 Dec, 8:00: 10°C · Moderate rain · 2 mm · Chance 80%"
        ]
        host.send(arguments, without_meta(result))
        assert (host.text(".covered"), host.text(".big")) == (in_rows, ["10"])
        assert len(host.text(".day-row")) == (0 if detail == "summary" else 1)


def test_a_forecast_without_rows_is_drawn_from_its_totals(host, sky):
    sky({f"2026-12-27T{hour:02}:00Z": {"precipitation": 3, "code": 63} for hour in (7, 8)})
    host.open("get_forecast")

    def head(**arguments):
        """The head's time and conditions, with the series and then without it."""
        arguments |= {"city": "London", "detail": "summary"}
        result = host.show("get_forecast", **arguments)
        with_series = host.text(".when, .condition")
        host.send(arguments, without_meta(result))
        assert host.text(".chart, .days") == []
        return with_series, host.text(".when, .condition")

    rain = "Moderate rain At times"
    assert head(start="tomorrow", days=2) == (["Sat 26 Dec – Sun 27 Dec", rain],) * 2
    assert head(start="tomorrow", days=2, time_of_day="06-12") == (
        ["Sat 26 Dec – Sun 27 Dec · 6:00 – 12:00", rain],
        ["Sat 26 Dec, 6:00 – Sun 27 Dec, 12:00 · 06-12", rain],
    )
    wet_hours = ["Sun 27 Dec, 7:00 – 9:00", "Moderate rain"]
    assert head(start="2026-12-27", time_of_day="07-09") == (wet_hours, wet_hours)
    head(start="tomorrow", time_of_day="20-23")
    assert icon_of(host, ".sky") == "#icon-clear-night"

    # The totals of a time that has passed are in `_meta` alone.
    arguments = {"city": "London", "start": "2026-12-25T02:00", "detail": "summary"}
    result = host.call("get_forecast", arguments)
    host.send(arguments, without_meta(result))
    assert host.text(".figure, p.panel") == [result["structuredContent"]["summary"]]


@pytest.mark.parametrize("detail", ["normal", "summary"])
@pytest.mark.parametrize(
    ("asked", "when"),
    [
        ({"start": "today", "time_of_day": "05-08"}, "Fri 25 Dec, 5:00 – 8:00"),
        ({"start": "2026-12-25T06:00"}, "Fri 25 Dec, 6:00 – 7:00"),
        ({"start": "today"}, "Fri 25 Dec, 9:00 – 0:00"),
        ({"start": "tomorrow", "time_of_day": "17"}, "Sat 26 Dec, 17:00 – 18:00"),
        ({"days": 2, "time_of_day": "20-23"}, "Fri 25 Dec – Sat 26 Dec · 20:00 – 23:00"),
    ],
)
def test_rain_outside_the_asked_hours_is_not_on_the_card(host, sky, asked, when, detail):
    for_two_days = [hours(f"2026-12-{day}T00:00Z", 4, **rain(2, temperature=3)) for day in (25, 26)]
    sky(for_two_days[0] | for_two_days[1])
    host.open("get_forecast")
    result = host.show("get_forecast", city="London", detail=detail, **asked)

    assert "lear and dry" in result["structuredContent"]["summary"]
    assert host.text(".when, .hours") == [when, when]
    assert host.text(".sky :is(.big, .low, .condition)") == ["10", "Clear"]
    assert host.text(".tiles dd")[0].startswith("0 mm")
    assert "rain" not in host.text("main")[0].lower()
    assert ("This time has passed" in host.text(".badge")) == (when[12:13] in "56")


def test_a_day_that_has_begun_says_so_and_one_that_is_cut_short_is_not_listed(host, sky):
    sky(hours("2026-12-25T00:00Z", 4, **rain(2)) | hours("2026-12-27T18:00Z", 4, **rain(2)))
    whole_day = "Whole day, including the hours before 9:00"
    host.open("get_forecast")
    host.show("get_forecast", city="London", start="next 48 hours")
    assert host.text(".date, .partial") == ["Fri 25 Dec", whole_day, "Sat 26 Dec"]

    sky(hours("2026-12-25T00:00Z", 4, **rain(2)))
    host.show("get_forecast", city="Leeds", days=5)
    assert (host.text(".condition"), icon_of(host, ".sky")) == (["Wet days: 0"], "#icon-clear")
    assert host.card.locator(".sky .icon use").count() == 1

    host.show("get_weather", city="Leeds")
    assert host.text(".condition") == ["Clear All of today: High 10° · Low 10°"]
    assert host.text(".partial, .hours") == [whole_day[:-2] + "15", "Fri 25 Dec, 9:15"]


def test_the_head_has_a_short_spell_and_rounds_as_the_text_does(host, sky):
    drizzle = {"precipitation": 0.1, "code": 51}
    sky({"2026-12-26T09:00Z": drizzle, "2026-12-27T09:00Z": {"code": 45}}, temperature=-2.5)
    host.open("get_forecast")
    result = host.show("get_forecast", city="London", start="tomorrow")
    assert "-3°C" in result["structuredContent"]["summary"]
    assert host.text(".big") == ["−3"]
    assert host.text(".condition")[0].startswith("Clear Briefly: ")
    host.show("get_forecast", city="London", start="2026-12-27")
    assert host.text(".condition") == ["Clear Briefly: Fog"]
    host.show("get_forecast", city="London", start="2026-12-26T09:00", units="imperial")
    assert host.text(".tiles dd")[0].startswith("<0.01 in")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("get_weather", {"city": "Glasgow"}),
        ("get_forecast", {"city": "Glasgow", "detail": "summary"}),
        ("compare_weather", {"cities": ["Edinburgh", "Qzxwvk", "Glasgow"]}),
        ("check_weather_limits", {"cities": ["Paisley", "Glasgow"], "max_wind_gusts": 90}),
    ],
)
def test_a_warning_opens_with_what_people_should_do(host, upstreams, tool, arguments):
    storm = meteoalarm.info("red", instruction=f"Stay\nindoors. {MARKUP}")
    fog = meteoalarm.info("yellow", kind="4; Fog", event="Fog", description="Thick fog.")
    messages = [meteoalarm.message(each, identifier=each["event"]) for each in (fog, storm)]
    upstreams["meteoalarm"].handler = meteoalarm.serving(*messages)
    host.open(tool)
    result = host.show(tool, **arguments)
    assert "indoors" not in json.dumps(without_meta(result))  # It costs a model nothing.
    assert json.dumps(result).count("indoors") == 1
    assert host.text(".warnings p:visible") == []

    host.card.get_by_text("Storm", exact=True).click()
    host.card.locator(".warnings summary").last.press("Enter")
    assert host.text(".warnings p:visible") == [
        *("WHAT TO DO", f"Stay indoors. {MARKUP}", "ABOUT THIS WARNING", "Very strong winds."),
        *("ABOUT THIS WARNING", "Thick fog.", "Follow the advice of the local authorities."),
    ]
    host.send(arguments, without_meta(result))
    host.card.locator(".warnings summary").first.press("Space")
    assert host.text(".warnings p:visible")[0].startswith("Ask the assistant")


def overlapping(host):
    """The parts of the head, and of each day's row, that cover one another."""
    return host.card.locator(".sky, .day-row").evaluate_all(
        """all => all.flatMap(parent => {
            const parts = [...parent.querySelectorAll(
                '.icon, .big, .unit, .high, .low, .date, .wetness, .track, .partial')];
            const cross = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
                && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
            return parts.flatMap((one, index) => parts.slice(index + 1)
                .filter(other => cross(one.getBoundingClientRect(), other.getBoundingClientRect()))
                .map(other => `${one.getAttribute('class')} and ${other.getAttribute('class')}`));
        })"""
    )


def test_each_language_fits_320_pixels_and_a_chance_needs_no_amount(host, sky):
    deluge = hours("2026-12-27T00:00Z", 24, **rain(10.7, temperature=-41, probability=100))
    sky(deluge | {"2026-12-26T12:00Z": {"probability": 55, "temperature": -24}}, temperature=-12)
    host.page.set_viewport_size({"width": 320, "height": 600})
    host.open("get_forecast", styles={"variables": {"--font-sans": "DejaVu Sans, sans-serif"}})
    for tool, arguments in (
        ("compare_weather", {"cities": ["London", "Leeds"]}),
        ("get_weather", {"city": "London"}),
        ("get_forecast", {"city": "London", "start": "2026-12-27"}),
        ("get_forecast", {"city": "London"}),
    ):
        host.show(tool, **arguments)
        for locale in ("de", "fr", "es", "pt-PT", "ja", "zh", "en-US"):
            host.change_context(locale=locale)
            assert (overlapping(host), too_wide(host)) == ([], []), (arguments, locale)
    assert host.text(".wetness") == ["", "55%", "256.8 mm 100%"]


def test_a_chart_follows_a_change_of_the_clocks_and_the_fallbacks_long_steps(
    host, clock, upstreams, sky
):
    clock("2027-03-27T09:00Z")
    host.open("get_forecast")
    host.show("get_forecast", city="Berlin", start="tomorrow")
    times = [said.split(": ")[0] for said in readings(host, "ArrowRight", "ArrowRight", "End")]
    assert times == ["Sun 28 Mar, 1:00", "Sun 28 Mar, 3:00", "Sun 28 Mar, 23:00"]

    sky(precipitation=0.5, code=61)
    upstreams["open_meteo_forecast"].fault = "html"
    host.show("get_forecast", city="Accra", start="2027-04-01")
    assert readings(host, "ArrowRight") == ["Thu 1 Apr, 6:00 – 12:00: 10°C · Light rain · 3 mm"]


def test_warnings_are_text_and_unknown_is_never_shown_as_none(host):
    host.open("get_forecast")
    arguments = {"city": "Portland", "start": "tomorrow", "time_of_day": "23"}
    result = host.call("get_forecast", arguments)
    answer = result["structuredContent"]
    assert answer.pop("warnings") == []

    def shown(**changes):
        host.send(arguments, result | {"structuredContent": answer | changes})
        return host.text(".warnings li, .note")

    assert shown() == ["Official warnings are not known"]
    assert host.text(".when") == ["Sat 26 Dec, 23:00 – 0:00"]
    assert icon_of(host, ".sky") == "#icon-clear-night"
    assert shown(warnings=[]) == ["No official warnings for this point and time"]
    doubt = "Warnings for these areas may apply here: Zadarska, <i>"
    assert shown(unmatched_areas=["Zadarska", "<i>"]) == [doubt]
    assert shown(unmatched_areas=["Zadarska", "<i>"], warnings=[{"event": "Fog"}]) == ["Fog", doubt]
    times = {"starts": "2026-12-26T18:00-08:00", "ends": "2026-12-27T06:00-08:00"}
    credit = f"{MARKUP} {'www.meteoalarm.org ' * 24}".strip()
    assert shown(
        warnings=[
            {"event": MARKUP, "severity": "Severe", "level": "orange", **times},
            {"event": "Snow", "severity": "Minor", "ends": times["ends"], "above_m": 1500},
            {"event": "Ice", "severity": "Unknown", "area": "Kreis Regen"},
        ],
        place=answer["place"] | {"name": MARKUP},
        alternatives=[{"id": MARKUP, "name": MARKUP}],
        source=answer["source"] | {"provider": "simulated", "stale": True, "attribution": credit},
    ) == [
        f"{MARKUP} Orange · Sat 26 Dec, 18:00 – Sun 27 Dec, 6:00",
        "Snow Minor · Until Sun 27 Dec, 6:00 · Above 1,500 m",
        "Ice Kreis Regen",
    ]
    assert host.text("h1, button, footer [lang]") == [MARKUP, MARKUP, credit]
    assert host.text(".badge") == [
        "Simulated, not real weather",
        "Stale data · Fetched 25 Dec, 1:20",
    ]


def test_a_trip_shows_each_leg_and_a_click_replaces_one_city(host):
    host.open("compare_weather")
    dates = ["2026-12-26", "2026-12-27", "2026-12-28/2026-12-29"]
    # As some models send a list.
    host.show("compare_weather", cities='["Rome", "Qzxwvk", "Portland"]', dates=dates)

    assert host.text("h1, h2, .when") == [
        *("Trip", "Rome", "Sat 26 Dec", "Portland", "Mon 28 Dec – Tue 29 Dec")
    ]
    assert host.text(".compared")[1].startswith("Qzxwvk Place not found.")
    assert host.text(".readout b") == ["Sat 26 Dec, 0:00", "Mon 28 Dec, 0:00"]

    host.card.get_by_role("button", name="Portland, Maine").click()
    host.card.get_by_text("Maine, United States").wait_for()
    assert last_call() == ("compare_weather", {"cities": ["Rome", "Qzxwvk", MAINE], "dates": dates})


def test_a_comparison_shows_the_same_figures_with_summary_detail(host):
    host.open("compare_weather")
    # Today's 02:00 has passed in Rome, which therefore has no totals, but not yet in Los Angeles.
    arguments = {"cities": ["Rome", "Los Angeles"], "start": "2026-12-25T02:00"}
    result = host.show("compare_weather", **arguments)
    assert host.text(".when, .hours") == ["Fri 25 Dec, 2:00 – 3:00"] * 4
    assert host.text(".badge") == ["This time has passed"]
    host.send(arguments, without_meta(result))
    usual = host.text(".sky, .tiles")
    arguments["detail"] = "summary"
    host.send(arguments, without_meta(host.call("compare_weather", arguments)))
    assert (host.text(".sky, .tiles"), host.text(".big")) == (usual, ["10", "10"])


def test_a_click_that_fails_keeps_the_card_and_says_why(host, upstreams):
    host.open("get_weather")
    host.show("get_weather", city="Portland")
    maine = host.card.get_by_role("button", name="Portland, Maine")

    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = "html"
    maine.press("Space")
    host.card.get_by_role("alert").get_by_text("unavailable").wait_for()
    assert host.text(".where, :focus") == ["Oregon, United States", "Portland, Maine"]

    host.page.evaluate("() => { bridge.oncalltool = () => { throw Error('Not allowed') } }")
    maine.click()
    host.card.get_by_role("alert").get_by_text("Not allowed").wait_for()
    assert host.page.evaluate("modelContexts") == []


def test_a_host_that_offers_little_and_calls_that_give_no_weather(host):
    host.open("get_forecast", capabilities={})
    assert host.text("[role=status]") == ["Getting the weather…"]
    host.bridge("sendToolCancelled", {"reason": "user action"})
    host.card.get_by_text("The request was cancelled.").wait_for()
    host.show("get_forecast", city="Qzxwvk")
    assert "could not be fetched. Place not found." in host.text("[role=alert]")[0]

    result = host.call("get_forecast", {"city": "Portland"})
    host.send({"city": "Portland"}, without_meta(result))
    assert (len(host.text(".day-row")), host.text("button, .chart")) == (3, [])
    assert "Portland, Maine" in host.text(".chip")

    del result["structuredContent"]
    host.send({"city": "Portland"}, result)
    assert "Source: Open-Meteo.com" in host.text("[role=status]")[0]


def test_it_follows_the_hosts_theme_and_locale(host, sky):
    sky(code=71, precipitation=0.5, temperature=-2.5)
    host.open("get_weather", theme="dark", locale="de-AT")
    host.show("get_weather", city="Rome")

    def background():
        return host.card.evaluate("body => getComputedStyle(body).backgroundColor")

    assert background() == "rgb(21, 24, 30)"
    assert host.text(".where, .condition b") == ["Lazio, Italien", "Leichter Schneefall"]
    assert "−2,5°C · Leichter Schneefall · 0,5 mm" in host.text(".readout")[0]
    assert "von einem KI-Modell übersetzt" in host.text("footer")[0]
    host.change_context(theme="light")
    assert (background(), host.text(".condition b")) == (
        "rgb(255, 255, 255)",
        ["Leichter Schneefall"],
    )
    host.change_context(styles={"variables": {"--color-background-primary": "#faf9f5"}})
    assert background() == "rgb(250, 249, 245)"

    host.change_context(locale="pt-PT")
    assert "sex." in host.text("b")

    for locale, tag, condition in (
        ("ja", "ja", "小雪"),
        ("zh-CN", "zh-Hans", "小雪"),
        ("pt_BR", "pt", "Neve fraca"),
        ("fi", "en", "Light snow"),
        ("not a tag", "en", "Light snow"),
    ):
        host.change_context(locale=locale)
        language = host.card.evaluate("() => document.documentElement.lang")
        assert (language, host.text(".condition b")) == (tag, [condition])
    assert "translated" not in host.text("footer")[0]


def test_sixteen_days_and_long_names_fit_320_pixels_and_work_by_keyboard(host, sky):
    sky(temperature=-41, code=57, precipitation=5.55, probability=100)
    host.page.set_viewport_size({"width": 320, "height": 600})
    wide_font = {"variables": {"--font-sans": "DejaVu Sans, Verdana, sans-serif"}}
    host.open("get_forecast", locale="de", styles=wide_font)
    arguments = {"city": "Portland", "days": 16}
    result = host.call("get_forecast", arguments)
    answer = result["structuredContent"]
    answer["place"]["name"] = answer["alternatives"][0]["name"] = "Llanfairpwllgwyngyll" * 3
    answer["warnings"] = [{"event": "W" * 100, "severity": "Extreme"}]
    host.send(arguments, result)

    host.card.get_by_role("slider").first.focus()
    for key in ("Tab", "Tab", "Enter", "Tab", "End"):  # Into the second day's own chart.
        host.page.keyboard.press(key)
    host.settle()
    assert (
        host.card.locator(":focus").get_attribute("aria-valuetext").startswith("Sa., 26. Dez., 23")
    )
    assert len(host.text(".day-row")) == 16
    assert host.text(".condition b") == ["Tage mit Niederschlag: 16"]
    assert icon_of(host, ".sky") == "#icon-freezing"
    assert too_wide(host) == []


def test_try_a_tool_shows_the_card_and_a_click_runs_the_form_again(browser_context, http, operator):
    cookies = [{"name": "sessionid", "value": operator.cookies["sessionid"].value, "url": ORIGIN}]
    browser_context.add_cookies(cookies)
    with browser_context.new_page() as page:
        serve_from(http, page)
        page.goto(f"{ORIGIN}/admin/try/?tool=compare_weather")
        page.get_by_label("cities", exact=True).fill("Rome")
        page.get_by_label("cities 2").fill("Portland")
        page.get_by_label("units", exact=True).select_option("imperial")
        page.get_by_role("button", name="Run").click()
        card = page.frame_locator("iframe")
        card.get_by_role("button", name="Portland, Maine").click()

        page.locator(".told table").get_by_text("Portland, Maine").wait_for()
        card.get_by_text("Maine, United States").wait_for()
        assert last_call() == ("compare_weather", {"cities": ["Rome", MAINE], "units": "imperial"})
        page.emulate_media(color_scheme="dark")
        card.locator("html[style*=dark]").wait_for()

        page.goto(f"{ORIGIN}/admin/try/?tool=get_weather")
        page.get_by_label("city").fill("Portland")
        page.get_by_label("detail").select_option("summary")
        page.get_by_role("button", name="Run").click()
        card.get_by_role("button", name="Portland, Maine").click()
        card.get_by_text("Maine, United States").wait_for()
        assert last_call() == ("get_weather", {"city": MAINE, "detail": "summary"})
        assert page.locator(".told table").count() == card.locator(".days").count() == 0


def test_the_credit_links_to_open_meteo_and_the_licence(host):
    host.open("get_weather")
    host.show("get_weather", city="Casablanca")
    assert host.text("footer a") == ["Open-Meteo.com", "CC BY 4.0"]
    for link in host.card.locator("footer a").all():
        link.click()
    host.settle()
    assert host.page.evaluate("openedLinks") == [
        "https://open-meteo.com/",
        "https://creativecommons.org/licenses/by/4.0/",
    ]


def test_a_saved_name_is_the_title_and_outlasts_a_click_in_a_groups_comparison(host):
    owner = Owner.of_key(environment_key())
    preferences.change(owner, {"home": "Oslo", "units": "imperial", "wind_unit": "kn"})
    found = [named_places.find(profile.of_owner(owner), town) for town in ("Rome", "Tokyo")]
    names = zip((MARKUP, "Site 4"), found, strict=True)
    named_places.save(owner, [named_places.named(*each, group="Sites") for each in names])
    host.open("get_weather", locale="de")
    host.show("get_weather")
    assert host.text(".sky .name") == ["Zuhause"]
    assert host.text(".sky .where")[0].startswith("Oslo, Norwegen")

    host.open("compare_weather")
    host.show("compare_weather", cities=["Sites", "Portland", "home"])
    host.card.get_by_role("button", name="Portland, Maine").click()
    host.card.get_by_text("Maine, United States").wait_for()
    assert last_call() == ("compare_weather", {"cities": [MARKUP, "Site 4", MAINE, "home"]})
    assert host.text(".sky .name") == [MARKUP, "Site 4", "Portland", "Home"]
    assert set(host.text(".sky .unit")) == {"°F"}
    assert " kn" in host.text(".compared")[2]


CHECK = "check_weather_limits"


def rows_read_out(host):
    labels = host.card.get_by_role("img").evaluate_all("all => all.map(row => row.ariaLabel)")
    return [" ".join(each.split()) for each in labels]


def drawn(host, row, status, columns):
    """Where a row's cells of one status begin, in columns, as measured on the page."""
    cells = host.card.get_by_role("img").nth(row)
    whole = cells.bounding_box()
    lefts = [cell.bounding_box()["x"] - whole["x"] for cell in cells.locator(f".{status}").all()]
    return [round(left / whole["width"] * columns, 1) for left in lefts]


def test_a_check_of_limits_is_a_grid_by_each_sites_clock_with_the_breached_first(host, sky):
    # 09:00 to 12:00 is 00:00 to 03:00 UTC in Tokyo, 08:00 to 11:00 in Rome, and 17:00 to 20:00 in
    # Oregon.
    sky(
        {
            "2026-12-26T01:00Z": {"temperature": None},
            "2026-12-26T09:00Z": {"gusts": 61},
            "2026-12-26T10:00Z": {"gusts": 72, "code": 95},
        },
        gusts=30,
    )
    host.open(CHECK)
    arguments = {"cities": ["Portland", "Tokyo", "Qzxwvk", "Rome"], "start": "2026-12-26"}
    arguments |= {"time_of_day": "09-12", "max_wind_gusts": 50, "min_temperature": 0}
    arguments |= {"no_thunderstorm": True}
    result = host.show(CHECK, **arguments)

    outline = [
        *("Out of limits · 1/4", "Rome", "Gusts up to 72 km/h Sat 26 Dec, 10:00 – 12:00"),
        *("Thunderstorm Sat 26 Dec, 11:00 – 12:00", "Not known · 2/4", "Tokyo", "Qzxwvk"),
        *("Within limits · 1/4", "Portland"),
    ]
    assert host.text("h2, h3 bdi, .breaches li") == outline
    assert host.text(".asked") == [
        "Sat 26 Dec, 9:00 – 12:00",
        "Limits: Temperature ≥ 0 °C · Gusts ≤ 50 km/h · No thunderstorm",
    ]
    assert host.text(".sites.breached .axis p > *") == ["Sat 26 Dec", "09", "10", "11"]
    assert (drawn(host, 0, "breached", 3), drawn(host, 1, "unknown", 3)) == ([1, 2], [1])
    assert rows_read_out(host) == [
        "Out of limits: Sat 26 Dec, 10:00 – 12:00. Within limits: Sat 26 Dec, 9:00 – 10:00.",
        "Not known: Sat 26 Dec, 10:00 – 11:00. "
        "Within limits: Sat 26 Dec, 9:00 – 10:00; Sat 26 Dec, 11:00 – 12:00.",
        "No data",
        "Within limits: Sat 26 Dec, 9:00 – 12:00.",
    ]
    shapes = host.card.locator(".legend i").evaluate_all(
        "all => all.map(i => [i.offsetHeight > 8, getComputedStyle(i).backgroundImage != 'none'])"
    )
    assert shapes == [[True, False], [True, True], [False, False]]  # Tall, and hatched.
    assert host.text(".note")[0] == "Wind and gusts are at 10 m, and stronger higher up"

    host.send(arguments, without_meta(result))
    assert host.text("h2, h3 bdi, .breaches li") == outline
    assert host.text(".cells, .axis") == []
    assert host.text("[open] p") == [result["structuredContent"]["summary"]]


def test_a_grid_has_each_warning_once_and_never_shows_stale_data_as_a_verdict(host, sky):
    sky(precipitation=0.1, code=51)  # It rounds to 0 inches.
    host.open(CHECK)
    arguments = {"cities": ["Rome", "Oslo", "Seoul", "Paris"], "start": "tomorrow"}
    arguments |= {"max_precipitation": 0, "units": "imperial"}
    result = host.call(CHECK, arguments)
    rome, oslo, seoul, paris = result["structuredContent"]["results"]
    fog, gale = {"event": "Fog", "severity": "Minor"}, {"event": "Gale", "level": "red"}
    rome["warnings"], oslo["warnings"], paris["warnings"] = [fog], [fog, gale], []
    assert "warnings" not in seoul
    rome["place"]["saved_as"] = MARKUP
    oslo |= {"status": "unknown", "error": "The forecast is stale, 3 hours old."}
    result["_meta"]["weathermcp/grid"][1]["states"] = "u" * 24
    host.send(arguments, result)

    assert host.text("h3 bdi") == [MARKUP, "Seoul", "Paris", "Oslo"]
    assert host.text(".warnings li, .note") == [
        *("Gale Red · Oslo", f"Fog Minor · {MARKUP}, Oslo"),
        *("Official warnings are not known: Seoul", "No official warnings for this time: Paris"),
    ]
    assert host.text(".sites.unknown :is(.warned, .badge, .breaches li, .why)") == [
        *("Official warning", "Stale data", "Precipitation: a trace Sat 26 Dec", oslo["error"])
    ]
    assert host.text(".sites.unknown :is(.within, .breached)") == []


def test_a_grid_of_25_sites_and_16_days_fits_320_pixels_and_says_that_rows_were_cut(host, sky):
    # One cold hour a day, of which the answer has rows for 300 / 25. The fourth is the coldest.
    days = [f"2026-12-{day}" for day in range(26, 32)] + [f"2027-01-0{day}" for day in range(1, 9)]
    cold = {f"{day}T03:00Z": {"temperature": -1} for day in days}
    sky(cold | {"2026-12-29T03:00Z": {"temperature": -7}})
    host.page.set_viewport_size({"width": 320, "height": 600})
    host.open(CHECK, styles={"variables": {"--font-sans": "DejaVu Sans, Verdana, sans-serif"}})
    arguments = {
        "cities": ["London", *(f"Qzxwvk{letter}" for letter in "abcdefghijklmnopqrstuvwx")]
    }
    arguments |= {"days": 16, "min_temperature": 0}
    result = host.call(CHECK, arguments)
    result["structuredContent"]["results"][0]["place"]["saved_as"] = "Llanfairpwllgwyngyll" * 3
    host.send(arguments, result)

    assert host.text(".breaches > ul, .breaches summary, .breaches > p") == [
        "Temperature down to −7 °C Tue 29 Dec, 3:00 – 4:00",
        "11 more",
        "Only the earliest and the worst breaches are listed",
    ]
    host.card.locator(".breaches summary").press("Enter")
    assert len(host.text(".breaches [open] li")) == 11
    widths = [cell.bounding_box()["width"] for cell in host.card.locator(".site .breached").all()]
    assert (len(widths), min(widths) >= 3, len(host.text(".site"))) == (14, True, 25)
    assert too_wide(host) == []
