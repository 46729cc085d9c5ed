"""No answer reads as an all-clear unless its source was just read, in whole, and had nothing."""

import copy
import json
from datetime import datetime, timedelta
from typing import NamedTuple

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.background import finish_background_fetches
from tests.harness.meteoalarm import info, message, serving
from tests.harness.needs import facts
from tests.harness.seeded import seeded
from tools.weather.datasets import catalogue
from weathermcp.datasets import background
from weathermcp.datasets.models import StoredData
from weathermcp.simulation.host import Response
from weathermcp.storage import memory
from weathermcp.upstream import service_status

pytestmark = pytest.mark.once

CLEAR_WORDS = ("No official warning is out", "no weather alerts are in force")
TOOLS = (
    *("get_alerts", "get_weather", "getWeather", "get_forecast", "compare_weather"),
    *("find_weather_window", "get_marine", "resource"),
)


class Recording(NamedTuple):
    """A reply in which a warning holds for the place, from `now` for at least two hours."""

    service: str
    capture: str
    now: str
    place: str

    @property
    def list_name(self):
        return "warnings" if self.service == "meteoalarm" else "features"

    def document(self):
        return json.loads((facts() / f"captures/{self.capture}.json").read_bytes())

    def quiet(self):
        counts = {"numberMatched": 0, "numberReturned": 0} if self.service == "eccc" else {}
        return self.document() | counts | {self.list_name: []}


TORONTO = Recording("eccc", "eccc/toronto-area-seven", "2026-03-06T02:03Z", "Toronto")
SEATTLE = Recording("nws", "nws/seattle-four", "2026-08-05T21:17Z", "Seattle")
NORWAY = Recording("met_norway", "met-alerts/blowing-snow", "2026-11-14T09:00Z", "61.1,8.5")
ANNABERG = Recording("meteoalarm", "meteoalarm/germany", "2026-04-20T11:00Z", "50.58,13.006")
FRANCE = Recording("meteoalarm", "meteoalarm/france-nuts-polygon-allclear", "2026-10-26T13:00Z", "")
RECORDINGS = [
    *(TORONTO, SEATTLE, NORWAY, ANNABERG, ANNABERG._replace(place="Saxony")),
    *(FRANCE._replace(place=place) for place in ("Calais", "Brest, France", "Brittany, France")),
    Recording("eccc", "eccc/annapolis-heat", "2026-08-05T21:17Z", "44.6487,-65.2007"),
    Recording("nws", "nws/siskiyou-heat-advisory", "2026-08-05T21:17Z", "41.5,-122.5"),
    Recording("meteoalarm", "meteoalarm/croatia-hungary", "2026-10-28T16:00Z", "Zadar"),
]


@pytest.fixture(autouse=True)
def calm(sky):
    sky(gusts=10)


def reads_as_all_clear(mcp, tool, place):
    if tool == "resource":
        reply = mcp.rpc("resources/read", {"uri": f"weather://current/{place}"})
        assert "Internal error" not in reply.text
        return any(words in reply.text for words in CLEAR_WORDS)
    asked = {"cities": [place, "Mumbai"]} if tool == "compare_weather" else {"city": place}
    result = mcp.result(tool, **asked)
    answer = result.get("structuredContent", {})
    about_it = answer.get("results", [answer])[0]
    return (
        about_it.get("status") == "none"
        or about_it.get("warnings") == []
        or any(words in result["content"][0]["text"] for words in CLEAR_WORDS)
    )


def forget_warnings():
    finish_background_fetches()
    StoredData.objects.filter(dataset__in=[catalogue.ALERTS.name, catalogue.FEEDS.name]).delete()
    memory.clear_all()
    service_status.close_breakers()
    background._failed_at.clear()


def paths_in(value, path=()):
    """To everything in a JSON value, but for the long lists of points, which nothing reads."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            if key not in ("geometry", "@context", "municipality", "affectedZones", "links"):
                yield from paths_in(value[key], (*path, key))


def damaged(value, path, how):
    """A copy in which what lies at the path is missing, cut short, or of another type."""
    value = parent = copy.deepcopy(value)
    for key in path[:-1]:
        parent = parent[key]
    old = parent[path[-1]]
    if how == "missing" and isinstance(parent, dict):
        del parent[path[-1]]
    elif how == "cut" and isinstance(old, str):
        parent[path[-1]] = old[: len(old) // 2]
    else:
        parent[path[-1]] = None if how in ("missing", "cut") else how
    return value


DAMAGE = ["missing", "cut", None, "", "?", 7, [], {}, [None], True]


@st.composite
def mistreated(draw, recording):
    """A reply's body, with messages that are damaged, repeated, reordered or left for later."""
    document, messages = recording.document(), []
    for each in document[recording.list_name]:
        for _ in range(draw(st.integers(0, 2))):
            if paths := list(paths_in(each)):
                each = damaged(each, draw(st.sampled_from(paths)), draw(st.sampled_from(DAMAGE)))
        messages += draw(st.integers(1, 2)) * [each]
    document[recording.list_name] = messages = draw(st.permutations(messages))
    fate = draw(st.sampled_from(["sent", "sent", "sent", "paged", "cut short", "no list"]))
    if fate == "paged" and recording.service in ("eccc", "nws"):
        document["features"] = messages[: draw(st.integers(0, len(messages) - 1))]
        more = {"numberMatched": len(messages), "pagination": {"next": "/alerts?cursor=2"}}
        name = "numberMatched" if recording.service == "eccc" else "pagination"
        document[name] = more[name]
    if fate == "no list":
        document[recording.list_name] = draw(st.sampled_from([None, "", {}, 0]))
    body = json.dumps(document).encode()
    return body[: draw(st.integers(0, len(body) - 1))] if fate == "cut short" else body


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda each: each.place)
@seeded(20)
@given(data=st.data())
def test_no_damaged_repeated_or_late_message_gives_an_all_clear(mcp, upstreams, recording, data):
    forget_warnings()
    service, body = upstreams[recording.service], data.draw(mistreated(recording))
    tools = data.draw(st.lists(st.sampled_from(TOOLS), min_size=2, max_size=2, unique=True))
    now = datetime.fromisoformat(recording.now)
    # The source had nothing a while ago, and may have said that this would hold for years.
    if minutes_ago := data.draw(st.sampled_from([0, 11, 45])):
        lasting = {"Expires": "Fri, 01 Jan 2100 00:00:00 GMT"}
        service.handler = lambda call: Response(recording.quiet(), headers=lasting)
        with time_machine.travel(now - timedelta(minutes=minutes_ago)):
            assert reads_as_all_clear(mcp, "get_alerts", recording.place)
    service.handler = lambda call: Response(body)
    with time_machine.travel(now):
        assert [tool for tool in tools if reads_as_all_clear(mcp, tool, recording.place)] == []
        finish_background_fetches()


@pytest.mark.parametrize("tool", TOOLS)
def test_every_tool_gives_an_all_clear_when_there_is_one(mcp, upstreams, tool):
    upstreams["meteoalarm"].handler = serving()
    assert reads_as_all_clear(mcp, tool, "Calais")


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
    mcp, upstreams, clock, broken, is_given
):
    clock("2026-12-25T11:20Z")
    upstreams["meteoalarm"].handler = serving(broken, message(info(event="Ice"), identifier="2"))
    events = {alert["event"] for alert in mcp.answer("get_alerts", city="Glasgow")["alerts"]}
    assert events == ({"Ice", "Storm"} if is_given else {"Ice"})
    for tool in ("get_alerts", "get_weather"):
        assert not reads_as_all_clear(mcp, tool, "London")
        assert "could not be read" in mcp.answer(tool, city="London")["summary"]


@pytest.mark.parametrize(
    "warning",
    [
        info(parameters={"awareness_level": "1; red; Extreme"}),
        info(area=[{"areaDesc": "Longitudes first", "polygon": ["-5,55 -5,57 -3,57 -3,55 -5,55"]}]),
        info(area=[{"areaDesc": "Zeros", "polygon": ["0,0 0,0 0,0 0,0"]}]),
        info(area=[{"polygon": ["51,0 52,0 52,1 51,0"], "circle": ["55.86,-4.25 20"]}]),
    ],
)
def test_a_message_that_can_be_misread_gives_no_all_clear(mcp, upstreams, clock, warning):
    clock("2026-12-25T11:20Z")
    upstreams["meteoalarm"].handler = serving(message(warning))
    assert not reads_as_all_clear(mcp, "get_alerts", "Glasgow")


@pytest.mark.parametrize(("recording", "count"), [(TORONTO, 2), (SEATTLE, 4), (NORWAY, 1)])
def test_the_other_services_give_what_can_be_read_too(mcp, upstreams, clock, recording, count):
    clock(recording.now)
    document = recording.document()
    document["features"].insert(0, {"type": "Feature", "properties": None})
    upstreams[recording.service].handler = lambda call: Response(document)
    answer = mcp.answer("get_alerts", city=recording.place)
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
def test_one_page_of_a_reply_is_no_all_clear(mcp, upstreams, recording, more):
    page = recording.quiet() | more
    upstreams[recording.service].handler = lambda call: Response(page)
    assert mcp.answer("get_alerts", city=recording.place)["status"] == "not_covered"


def test_an_all_clear_does_not_last_as_long_as_its_source_allows(mcp, upstreams, clock):
    lasting = {"Expires": "Sat, 14 Nov 2026 10:00:00 GMT"}
    quiet = NORWAY.quiet()
    upstreams["met_norway"].handler = lambda call: Response(quiet, headers=lasting)
    for now, status in (("09:00", "none"), ("09:09", "none"), ("09:11", "not_covered")):
        clock(f"2026-11-14T{now}Z")
        assert mcp.answer("get_alerts", city="Oslo")["status"] == status
    assert len(upstreams["met_norway"].calls) == 1


def test_a_damaged_update_withdraws_nothing(mcp, upstreams, clock):
    clock("2026-12-25T11:20Z")
    update = message(identifier="2", references="a,first,2026-12-25T08:00:00Z") | {"info": None}
    upstreams["meteoalarm"].handler = serving(message(), update)
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "active"


def test_the_recorded_toronto_warnings(mcp, replay):
    """Toronto is five hours behind UTC, in which the recording has its times."""
    recorded = replay("eccc", f"{TORONTO.capture}.json", TORONTO.now)
    expected = [
        {"event": "freezing rain warning", "severity": "Moderate", "level": "yellow"}
        | {"starts": "2026-03-05T17:00-05:00", "ends": "2026-03-06T01:00-05:00"},
        {"event": "special weather statement", "severity": "Unknown"}
        | {"starts": "2026-03-05T18:00-05:00", "ends": "2026-03-06T09:00-05:00"},
    ]
    answer = mcp.answer("get_alerts", city="Toronto")
    for alert, facts_of_it in zip(answer["alerts"], expected, strict=True):
        assert alert.items() >= facts_of_it.items()
        assert "expires" not in alert
    warning = answer["alerts"][0]
    assert warning["description"] == recorded["features"][0]["properties"]["alert_text_en"]
    assert (answer["status"], warning["issued"]) == ("active", "2026-03-05T16:26-05:00")
    assert "City of Toronto" in warning["area"]
    forecast = mcp.answer("get_forecast", city="Toronto")
    assert forecast["warnings"] == expected
    assert "freezing rain warning (yellow) until Friday 6 March 01:00" in forecast["summary"]
    assert "Environment and Climate Change Canada" in forecast["source"]["attribution"]
    morning = mcp.answer("get_forecast", city="Toronto", start="friday", time_of_day="morning")
    assert morning["warnings"] == expected[1:]
    replay("eccc", "eccc/toronto-clear.json", "2026-08-05T21:17Z")
    assert mcp.answer("get_alerts", city="Toronto")["status"] == "none"
    assert mcp.answer("get_forecast", city="Toronto")["warnings"] == []


@pytest.fixture
def freezing_rain(upstreams):
    """It is `continued`. Its event ends at 06:00 UTC, and it expires at 08:04."""
    recorded = TORONTO.document()
    only = {"features": recorded["features"][3:4], "numberMatched": 1, "numberReturned": 1}
    upstreams["eccc"].handler = lambda call: Response(recorded | only)


def test_a_canadian_warning_is_shown_past_its_end_until_it_expires(mcp, freezing_rain, clock):
    for now in ("05:59:30", "06:00:30", "08:03:30"):
        clock(f"2026-03-06T{now}Z")
        (alert,) = mcp.answer("get_alerts", city="Toronto")["alerts"]
        assert len(mcp.answer("get_weather", city="Toronto")["warnings"]) == 1
    assert (alert.get("ends"), alert["expires"]) == (None, "2026-03-06T03:04-05:00")
    assert mcp.answer("get_forecast", city="Toronto", start="saturday")["warnings"] == []
    clock("2026-03-06T08:04:30Z")
    assert mcp.answer("get_alerts", city="Toronto")["status"] == "none"
