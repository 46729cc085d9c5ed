"""The all-clear rule: none is given unless a source was just read, in whole, and had nothing."""

import json
from datetime import datetime

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import from_json

from tests.harness.answers import OfflineTools, served, site_of, town
from tests.harness.meteoalarm import document as feed_of
from tests.harness.meteoalarm import info, message, parsed
from tests.harness.recorded_warnings import (
    NORWAY,
    RECORDINGS,
    SEATTLE,
    TORONTO,
    damaged_reply,
    is_an_all_clear,
)
from tests.harness.seeded import seeded
from tools.weather.answers.all_clear import assess
from tools.weather.datasets import catalogue
from tools.weather.datasets.feeds import FEEDS
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.places.resolution import Resolved
from tools.weather.places.results import NamedArea
from tools.weather.sources.eccc import client as eccc
from tools.weather.sources.met_norway import client as met_norway
from tools.weather.sources.meteoalarm.countries import COUNTRIES, country_of
from tools.weather.sources.nws import client as nws

FORECAST_TOOLS = ("get_weather", "get_forecast", "compare_weather", "find_weather_window")
CLIENTS = {"eccc": eccc, "nws": nws, "met_norway": met_norway}
# The errors of a parser that the upstream client takes to mean a reply that cannot be read.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError)

_DRESDEN = town("Dresden, Sachsen, Germany", "DE", 51.05, 13.74, "Europe/Berlin", region_id=2842566)
_RENNES = town("Rennes, Bretagne, France", "FR", 48.11, -1.67, "Europe/Paris", region_id=3030293)
# What the place search finds for the recordings' places, where the harness has no such town.
PLACES = {
    "Saxony": Resolved(_DRESDEN, area=NamedArea("Sachsen", "DE-SN")),
    "Brittany, France": Resolved(_RENNES, area=NamedArea("Bretagne", "FR-BRE")),
    "Brest, France": "Brest",
    "Zadar": town("Zadar, Croatia", "HR", 44.12, 15.24, "Europe/Zagreb", region_id=3337530),
}


@pytest.fixture
def offline(clock):
    clock("2026-12-25T11:20Z")
    return OfflineTools()


def place_of(recording):
    return PLACES.get(recording.place, recording.place)


def read_feed(document, country, age=0):
    feed = served(FEEDS, "meteoalarm", parsed(document, country), age)
    return WarningCheck("covered", served=feed)


def british_feed(*messages):
    return read_feed(feed_of(*messages), COUNTRIES["GB"])


def read(recording, document, age=0):
    """What is known of the warnings, `age` seconds after the recording's service sent this."""
    if recording.service == "meteoalarm":
        return read_feed(document, country_of(site_of(place_of(recording)).place), age)
    client = CLIENTS[recording.service]
    alerts = client.parse_alerts(document)
    return WarningCheck(
        "covered", served=served(catalogue.ALERTS, client.WARNING_SOURCE.provider, alerts, age)
    )


def reads_as_all_clear(offline, tool, place):
    asked = {"cities": [place, place]} if tool == "compare_weather" else {"city": place}
    answer = offline.build(tool, **asked)
    return is_an_all_clear(json.loads(answer.as_json()), answer.as_text())


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda each: each.place)
@seeded(20)
@given(data=st.data())
def test_no_damaged_or_repeated_message_gives_an_all_clear(offline, recording, data):
    body, place = data.draw(damaged_reply(recording)), place_of(recording)
    tools = ["get_alerts", data.draw(st.sampled_from(FORECAST_TOOLS))]
    with time_machine.travel(datetime.fromisoformat(recording.now)):
        try:
            offline.warnings = read(recording, from_json(body))
        except UNREADABLE:
            # A failed lookup makes get_alerts fail, and leaves a forecast's warnings unchecked.
            offline.warnings, tools = WarningCheck("covered"), tools[1:]
        assert [tool for tool in tools if reads_as_all_clear(offline, tool, place)] == []
        assert assess(site_of(place), offline.warnings, at_sea=True).state != "none"


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda each: each.place)
def test_a_quiet_reply_is_an_all_clear_for_ten_minutes(offline, clock, recording):
    clock(recording.now)
    tools = ["get_alerts", *FORECAST_TOOLS]
    for minutes_old, expected in ((0, tools), (11, []), (45, [])):
        offline.warnings = read(recording, recording.quiet(), age=60 * minutes_old)
        clear = [tool for tool in tools if reads_as_all_clear(offline, tool, place_of(recording))]
        assert clear == expected


@pytest.mark.parametrize(
    ("broken", "is_given"),
    [
        ({name: value for name, value in message().items() if name != "info"}, False),
        (message() | {"info": []}, False),
        (message(status=None), False),
        (message(info(onset="soon")), False),
        (message(info(expires="")), True),
        (message(info() | {"parameter": [*info()["parameter"], {"valueName": "gusts"}]}), True),
    ],
)
def test_one_damaged_message_leaves_the_others_and_rules_an_all_clear_out(
    offline, broken, is_given
):
    offline.warnings = british_feed(broken, message(info(event="Ice"), identifier="2"))
    events = {alert["event"] for alert in offline.answer("get_alerts", city="Glasgow")["alerts"]}
    assert events == ({"Ice", "Storm"} if is_given else {"Ice"})
    for tool in ("get_alerts", "get_weather"):
        assert not reads_as_all_clear(offline, tool, "London")
        assert "could not be read" in offline.answer(tool, city="London")["summary"]


@pytest.mark.parametrize(
    "warning",
    [
        info(parameters={"awareness_level": "1; red; Extreme"}),
        info(area=[{"areaDesc": "Longitudes first", "polygon": ["-5,55 -5,57 -3,57 -3,55 -5,55"]}]),
        info(area=[{"areaDesc": "Zeros", "polygon": ["0,0 0,0 0,0 0,0"]}]),
        info(area=[{"polygon": ["51,0 52,0 52,1 51,0"], "circle": ["55.86,-4.25 20"]}]),
    ],
)
def test_a_message_that_can_be_misread_gives_no_all_clear(offline, warning):
    offline.warnings = british_feed(message(warning))
    assert not reads_as_all_clear(offline, "get_alerts", "Glasgow")


@pytest.mark.parametrize(("recording", "count"), [(TORONTO, 2), (SEATTLE, 4), (NORWAY, 1)])
def test_the_other_services_give_what_can_be_read_too(offline, clock, recording, count):
    clock(recording.now)
    document = recording.document()
    document["features"].insert(0, {"type": "Feature", "properties": None})
    offline.warnings = read(recording, document)
    answer = offline.answer("get_alerts", city=place_of(recording))
    assert (len(answer["alerts"]), "there may be more" in answer["summary"]) == (count, True)


@pytest.mark.parametrize(
    ("recording", "more"),
    [
        (TORONTO, {"numberMatched": 60}),
        (TORONTO, {"numberReturned": 1}),
        (TORONTO, {"links": [{"rel": "next", "href": "items?offset=50"}]}),
        (SEATTLE, {"pagination": {"next": "alerts?cursor=2"}}),
    ],
)
def test_one_page_of_a_reply_is_no_all_clear(offline, recording, more):
    page = recording.quiet() | more
    offline.warnings = read(recording, page)
    assert offline.answer("get_alerts", city=place_of(recording))["status"] == "not_covered"


def test_a_damaged_update_withdraws_nothing(offline):
    update = message(identifier="2", references="a,first,2026-12-25T08:00:00Z") | {"info": None}
    offline.warnings = british_feed(message(), update)
    assert offline.answer("get_alerts", city="Glasgow")["status"] == "active"


def alerts_in_a_quiet_country(offline, place):
    offline.warnings = read_feed(feed_of(), COUNTRIES[place.country_code])
    return offline.answer("get_alerts", city=place)


@pytest.mark.parametrize(
    ("feature", "latitude", "longitude", "country", "zone", "status"),
    [
        ("MT", 45.8326, 6.8652, "FR", "Europe/Paris", "not_covered"),  # Mont Blanc.
        ("MT", 47.4211, 10.9853, "DE", "Europe/Berlin", "not_covered"),  # The Zugspitze.
        ("ISL", 53.93, 14.08, "DE", "Europe/Berlin", "not_covered"),  # Usedom.
        ("MT", 51.7991, 10.6156, "DE", "Europe/Berlin", "none"),  # The Brocken.
        ("ISL", 39.61, 2.98, "ES", "Europe/Madrid", "none"),  # Mallorca.
    ],
)
def test_a_summit_or_an_island_on_a_border_gets_no_all_clear_from_one_side(
    offline, feature, latitude, longitude, country, zone, status
):
    place = town(f"Grenzort, {country}", country, latitude, longitude, zone, feature=feature)
    assert alerts_in_a_quiet_country(offline, place)["status"] == status


@pytest.mark.parametrize("feature", ["MTS", "RGN", "CONT"])
def test_one_quiet_country_is_no_all_clear_for_what_may_cross_its_border(offline, feature):
    place = town("Alpenland, Switzerland", "CH", 46.4, 10, "Europe/Zurich", feature=feature)
    answer = alerts_in_a_quiet_country(offline, place)
    assert answer["status"] == "not_covered"
    assert "not an all-clear for all of Alpenland" in answer["summary"]
