"""get_alerts from each source: coverage, recorded replies, freshness, and slow or failed feeds."""

import json
import threading

import pytest

from tests.harness.background import finish_background_fetches
from tests.harness.meteoalarm import REQUIRED_WORDS, coded, document, info, message, serving
from tests.harness.needs import facts
from tools.weather import tasks
from weathermcp.gateway import exchange
from weathermcp.history.models import Record
from weathermcp.simulation import Response
from weathermcp.storage import memory

ANNABERG = "50.58,13.006"


@pytest.fixture
def meteoalarm(upstreams, clock):
    clock("2026-12-25T11:20Z")
    upstreams["meteoalarm"].handler = serving(message())
    return upstreams["meteoalarm"]


def events(answer):
    return [alert["event"] for alert in answer["alerts"]]


def test_a_german_warning_goes_by_its_colour_and_keeps_its_words(mcp, replay, upstreams):
    recorded = replay("meteoalarm", "meteoalarm/germany.json", "2026-04-20T11:00Z")
    german, english = recorded["warnings"][0]["alert"]["info"]
    result = mcp.result("get_alerts", city=ANNABERG)
    answer, text = result["structuredContent"], result["content"][0]["text"]
    assert answer["alerts"] == [
        {
            "id": recorded["warnings"][0]["alert"]["identifier"],
            "event": "gale-force gusts",
            "severity": "Severe",
            "level": "orange",
            "area": "Erzgebirgskreis",
            "above_m": 1000,
            "starts": "2026-04-20T09:00+02:00",
            "ends": "2026-04-20T18:00+02:00",
            "sender": "Deutscher Wetterdienst",
            "issued": "2026-04-20T08:55+02:00",
            **{name: english[name] for name in ("headline", "description", "instruction")},
        }
    ]
    assert "gale-force gusts (orange, above 1000 m) until Monday 18:00" in answer["summary"]
    assert answer["source"]["provider"] == "meteoalarm"
    assert REQUIRED_WORDS in text
    assert "Issued 2026-04-20T08:55+02:00 by Deutscher Wetterdienst" in text
    (translated,) = mcp.answer("get_alerts", city=ANNABERG, language="de")["alerts"]
    assert translated["description"] == german["description"]

    assert "1 alert still to come: frost" in mcp.answer("get_alerts", city="Ludwigsburg")["summary"]
    assert [mcp.answer("get_alerts", city=city)["status"] for city in ("Kiel", "Berlin")] == [
        "none",
        "none",
    ]
    assert events(mcp.answer("get_alerts", city="Germany")) == ["gale-force gusts", "frost"]
    assert [call.path for call in upstreams["meteoalarm"].calls] == ["/warnings/feeds-germany"]
    assert list(Record.objects.order_by("id").values_list("cache", flat=True)[:2]) == [
        "miss",
        "hit",
    ]


@pytest.mark.parametrize(
    ("capture", "now", "city", "expected"),
    [
        ("france-nuts-polygon-allclear", "2026-10-26", "Brest, France", ["Moderate wind warning"]),
        ("france-nuts-polygon-allclear", "2026-10-26", "Calais", ["Moderate coastalevent warning"]),
        ("france-nuts-polygon-allclear", "2026-10-26", "Arras", []),
        ("france-nuts-polygon-allclear", "2026-10-21", "Caen", []),
        ("netherlands-green", "2026-03-07", "Assen", []),
        ("croatia-hungary", "2026-10-26", "Szeged", ["yellow thunderstorm warning"]),
    ],
)
def test_recorded_feeds(mcp, replay, capture, now, city, expected):
    replay("meteoalarm", f"meteoalarm/{capture}.json", f"{now}T13:00Z")
    answer = mcp.answer("get_alerts", city=city)
    assert (answer["status"], events(answer)) == ("active" if expected else "none", expected)


def test_a_warning_that_cannot_be_placed_is_no_all_clear(mcp, meteoalarm):
    meteoalarm.handler = serving(message(info(area=[coded("Ravni Kotari", "HR099")])))
    answer = mcp.answer("get_alerts", city="Zadar")
    assert (answer["status"], answer["unmatched_areas"]) == ("not_covered", ["Ravni Kotari"])
    assert "out for Ravni Kotari. It is not known whether that includes Zadar" in answer["summary"]


def test_unmatched_areas_are_named_beside_a_warning_that_matches(mcp, meteoalarm):
    lost = [coded(f"Isle {number}", "XX1") for number in range(7)]
    meteoalarm.handler = serving(message(), message(info(area=lost), identifier="second"))
    result = mcp.result("get_alerts", city="Glasgow")
    answer = result["structuredContent"]
    assert (answer["status"], len(answer["unmatched_areas"])) == ("active", 7)
    assert "Isle 4 and 2 more areas" in answer["summary"]
    assert "Isle 5; Isle 6" in result["content"][0]["text"]


def test_a_text_is_given_whole_or_not_at_all(mcp, meteoalarm):
    long = [message(info(description=f"No.{n} " * 1000), identifier=str(n)) for n in range(3)]
    meteoalarm.handler = serving(*long)
    answer = mcp.answer("get_alerts", city="Glasgow")
    assert [len(alert.get("description", "")) for alert in answer["alerts"]] == [5000, 5000, 0]
    assert "no room for the text of every one" in answer["summary"]


def test_a_warning_ends_while_its_feed_is_still_kept(mcp, meteoalarm, clock):
    clock("2026-12-25T17:59Z")
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "active"
    clock("2026-12-25T18:00:01Z")
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "none"
    assert len(meteoalarm.calls) == 1


def test_a_feed_is_renewed_behind_a_caller_and_never_served_stale(mcp, meteoalarm, clock):
    mcp.answer("get_alerts", city="Glasgow")
    clock("2026-12-25T11:24Z")
    meteoalarm.handler = serving()
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "active"
    finish_background_fetches()
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "none"
    clock("2026-12-25T11:29:30Z")
    meteoalarm.fault = "html"
    assert "source failed" in mcp.refusal("get_alerts", city="Glasgow")


def test_the_worker_renews_a_feed_only_while_people_ask(mcp, meteoalarm, clock):
    mcp.answer("get_alerts", city="Glasgow")
    fetches = []
    for now in ("11:21", "11:23", "11:40"):
        clock(f"2026-12-25T{now}Z")
        tasks.refresh_warning_feeds()
        fetches.append(len(meteoalarm.calls))
    assert fetches == [1, 2, 3]
    memory.clear_all()  # As another process has it.
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "active"
    clock("2026-12-25T12:11Z")
    tasks.refresh_warning_feeds()
    assert [call.path for call in meteoalarm.calls] == 3 * ["/warnings/feeds-united-kingdom"]


def test_a_fetch_that_outlasts_its_call_goes_on_for_the_next(mcp, meteoalarm, monkeypatch):
    mcp.answer("find_place", query="Glasgow")
    mcp.answer("get_sun_and_moon", city="Glasgow")
    may_answer = threading.Event()
    meteoalarm.handler = lambda call: may_answer.wait(30) and Response(document(message()))
    with monkeypatch.context() as patch:
        patch.setattr(exchange, "WORK_SECONDS", 0.3)
        refusal = mcp.refusal("get_alerts", city="Glasgow")
    may_answer.set()
    assert "still being fetched" in refusal
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "active"
    assert len(meteoalarm.calls) == 1


def test_a_feed_may_be_larger_than_any_other_reply(mcp, meteoalarm):
    meteoalarm.script = [Response(json.dumps(document(message())).encode() + b" " * 12_000_000)]
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "active"


def test_a_large_feed_with_no_room_on_disk_is_an_error(mcp, meteoalarm, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    meteoalarm.script = [Response(json.dumps(document(message())).encode() + b" " * 2_000_000)]
    assert "cannot write a temporary file" in mcp.refusal("get_alerts", city="Glasgow")


def test_a_failed_download_leaves_nothing_in_the_next_attempts_file(mcp, meteoalarm):
    meteoalarm.script = [Response(b"Overloaded" * 200_000, 503)]
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "active"


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"warnings": {}},
        {"warnings": [{"alert": {}}]},
        b"{",
        pytest.param(b"[" * 99_999, id="deep"),
    ],
)
def test_a_feed_that_cannot_be_read_is_an_error(mcp, meteoalarm, body):
    meteoalarm.script = [Response(body)]
    assert "could not be read" in mcp.refusal("get_alerts", city="Glasgow")


@pytest.mark.parametrize(("status", "words"), [(404, "no feed for Andorra"), (200, "not be read")])
def test_a_missing_or_broken_feed_is_an_error_for_its_country_alone(mcp, meteoalarm, status, words):
    meteoalarm.script = 3 * [Response({}, status)]
    for _ in range(3):
        assert words in mcp.refusal("get_alerts", city="Andorra la Vella")
    assert mcp.answer("get_alerts", city="Glasgow")["status"] == "active"


def test_a_canadian_alert_lasts_as_long_as_its_hazard_and_is_not_shortened(mcp, replay, upstreams):
    recorded = replay("eccc", "eccc/annapolis-heat.json", "2026-08-07T12:00Z")
    theirs = recorded["features"][0]["properties"]
    answer = mcp.answer("get_alerts", city="44.6487,-65.2007")
    (alert,) = answer["alerts"]
    assert (alert["event"], alert["level"], alert["ends"], alert["description"]) == (
        "heat warning",
        "yellow",
        "2026-08-08T19:00-03:00",
        theirs["alert_text_en"],
    )
    assert "Data Source: Environment and Climate Change Canada" in answer["source"]["attribution"]
    (french,) = mcp.answer("get_alerts", city="44.6487,-65.2007", language="fr-CA")["alerts"]
    assert (french["area"], french["description"]) == ("comté d'Annapolis", theirs["alert_text_fr"])
    (call,) = upstreams["eccc"].calls
    assert call.query["bbox"] == "-65.2007,44.6487,-65.2007,44.6487"


def test_one_canadian_warning_for_six_areas_is_one_and_a_statement_has_no_level(mcp, replay):
    replay("eccc", "eccc/toronto-area-seven.json", "2026-03-06T02:03Z")
    alerts = mcp.answer("get_alerts", city="Toronto")["alerts"]
    assert [(alert["event"], alert.get("level")) for alert in alerts] == [
        ("freezing rain warning", "yellow"),
        ("special weather statement", None),
    ]


@pytest.mark.parametrize("capture", ["toronto-clear", "annapolis-heat"])
def test_no_canadian_alerts_or_only_ended_ones(mcp, upstreams, clock, capture):
    clock("2026-08-05T21:00Z")
    recorded = (facts() / f"captures/eccc/{capture}.json").read_bytes()
    upstreams["eccc"].script = [Response(recorded.replace(b'"continued"', b'"ended"'))]
    assert mcp.answer("get_alerts", city="Toronto")["status"] == "none"


def test_a_canadian_alert_with_no_end_lasts_until_its_message_expires(
    mcp, replay, upstreams, clock
):
    recorded = replay("eccc", "eccc/annapolis-heat.json", "2026-08-06T10:00Z")
    del recorded["features"][0]["properties"]["event_end_datetime"]
    upstreams["eccc"].handler = lambda call: Response(recorded)
    assert mcp.answer("get_alerts", city="Halifax, NS")["status"] == "active"
    clock("2026-08-06T11:00Z")
    assert mcp.answer("get_alerts", city="Halifax, NS")["status"] == "none"


@pytest.mark.parametrize(("level", "grades"), [("3; orange; Severe", ["Severe"]), ("1; green", [])])
def test_norways_warnings_go_by_their_colour(mcp, replay, upstreams, level, grades):
    recorded = replay("met_norway", "met-alerts/blowing-snow.json", "2026-11-14T09:00Z")
    recorded["features"][0]["properties"]["awareness_level"] = level
    upstreams["met_norway"].script = [Response(recorded)]
    assert [each["severity"] for each in mcp.answer("get_alerts", city="Oslo")["alerts"]] == grades


def test_norway_gives_its_level_and_speaks_norwegian_when_asked(mcp, replay, upstreams):
    replay("met_norway", "met-alerts/blowing-snow.json", "2026-11-14T09:00Z")
    for language in ("en", "nb-NO", "de"):
        (alert,) = mcp.answer("get_alerts", city="61.1,8.5", language=language)["alerts"]
        assert alert["level"] == "yellow"
    assert [call.query["lang"] for call in upstreams["met_norway"].calls] == ["en", "no"]


@pytest.mark.parametrize(
    ("city", "gusts", "status", "asked"),
    [
        ("Miami", 10, "none", "nws"),
        ("Bergen", 80, "active", "met_norway"),
        ("61.1,8.5", 10, "none", "met_norway"),
        ("48.85,2.35", 80, "active", "meteoalarm"),
        ("Stockholm", 10, "none", "meteoalarm"),
        ("Mariehamn", 10, "none", "meteoalarm"),
        ("Toronto", 80, "active", "eccc"),
        ("43.65,-79.38", 10, "none", "eccc"),
        ("35,-40", 80, "not_covered", "nws"),  # The open sea.
        ("37.57,126.98", 80, "not_covered", None),
        ("Mumbai", 80, "not_covered", None),
    ],
)
def test_alerts_tell_none_from_not_covered(mcp, sky, upstreams, city, gusts, status, asked):
    sky(gusts=gusts)
    assert mcp.answer("get_alerts", city=city)["status"] == status
    services = ("nws", "met_norway", "meteoalarm", "eccc")
    assert [name for name in services if upstreams[name].calls] == ([asked] if asked else [])


def test_a_failed_alert_source_is_an_error_even_after_an_all_clear(mcp, sky, clock, upstreams):
    clock("2026-12-25T12:00Z")
    sky(gusts=10)
    assert mcp.answer("get_alerts", city="Miami")["status"] == "none"
    clock("2026-12-25T12:03Z")
    upstreams["nws"].fault = "html"
    assert "source failed" in mcp.refusal("get_alerts", city="Miami")
