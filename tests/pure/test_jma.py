"""Reading JMA's files, and picking a place's warnings from them."""

import json
from datetime import datetime

import pytest

from tests.harness.jma import (
    EDOGAWA,
    HACHIOJI,
    NORTH_YOKOHAMA,
    NOTHING,
    OSAKA,
    SHINJUKU,
    SOUTH_YOKOHAMA,
    TOWNS,
    flood,
    outlines,
    report,
    warning_map,
)
from tests.harness.needs import facts
from tools.weather.domain.geometry import Shape
from tools.weather.domain.location import point_at
from tools.weather.sources.jma.parser import parse_floods, parse_map
from tools.weather.sources.jma.towns import Japan, Town, parse_outlines

IN_SHINJUKU = point_at(35.7, 139.7)


def japan(reports, floods=()):
    towns = {each.code: Town(*each[:3], Shape(each.rings)) for each in parse_outlines(outlines())}
    return Japan(towns, parse_map(reports), parse_floods(list(floods)))


def named(name, latitude, longitude):
    return point_at(latitude, longitude).model_copy(update={"name": name, "feature": "PPL"})


def areas(alerts):
    return [area for alert in alerts for area in alert.areas]


def test_the_recorded_map_has_two_advisories_in_force_and_a_lifted_warning():
    recorded = json.loads((facts() / "captures/jma/r8-map-excerpt.json").read_bytes())
    found = parse_map(recorded)
    soya = ["0121400", "0151100", "0151200", "0151300"]
    assert [(each.event, each.event_ja, each.level, each.areas) for each in found.in_force] == [
        ("Thunderstorm advisory", "雷注意報", "yellow", soya),
        ("Snow accretion advisory", "着雪注意報", "yellow", soya),
    ]
    assert found.in_force[0].text == recorded[0]["headlineText"]
    assert found.updated == datetime.fromisoformat("2026-10-31T06:20:32Z")
    # The excerpt has no report on rain or wind, so it vouches for no town.
    assert (found.is_whole, found.reported) == (True, set())


@pytest.mark.parametrize(
    ("code", "event", "level", "severity"),
    [
        ("10", "Level 2 heavy rain advisory", "yellow", "Moderate"),
        ("29", "Level 2 landslide advisory", "yellow", "Moderate"),
        ("05", "Storm warning", "orange", "Severe"),
        ("48", "Level 4 storm surge urgent warning", "red", "Extreme"),
        ("36", "Heavy snow emergency warning", "red", "Extreme"),
        ("45", "Warning of an unknown kind (JMA code 45)", "red", "Extreme"),
        ("99", "Warning of an unknown kind (JMA code 99)", None, "Unknown"),
    ],
)
def test_a_code_gives_the_event_and_its_grade_but_no_times(code, event, level, severity):
    (alert,) = japan(warning_map({SHINJUKU: code})).at(IN_SHINJUKU).alerts
    assert (alert.event, alert.level, alert.severity) == (event, level, severity)
    assert (alert.starts, alert.ends, alert.expires) == (None, None, None)


@pytest.mark.parametrize(
    ("status", "count"), [("継続", 1), ("危険警報から注意報", 1), ("新しい語", 1), ("解除", 0)]
)
def test_a_kind_is_in_force_unless_it_is_lifted(status, count):
    found = japan(warning_map({SHINJUKU: "10"}, status=status)).at(IN_SHINJUKU)
    assert (len(found.alerts), found.is_whole) == (count, True)


def test_a_later_report_on_one_hazard_leaves_the_others_in_force():
    reports = warning_map({SHINJUKU: "03"}, at="2026-10-30T00:00:00Z")
    reports[1] = report("VPWW58", {SHINJUKU: [NOTHING]})
    reports[2] = report("VPWW61", {SHINJUKU: [{"code": "14", "status": "発表"}]})
    alerts = japan(reports).at(IN_SHINJUKU).alerts
    assert [each.event for each in alerts] == [
        "Level 3 heavy rain warning",
        "Thunderstorm advisory",
    ]


# At this latitude a hundredth of a degree of longitude is 0.9 km.
@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (IN_SHINJUKU, ["Shinjuku City"]),
        (point_at(35.7, 139.77), ["Shinjuku City"]),
        (point_at(35.7, 139.79), ["Shinjuku City", "Edogawa City"]),
        (point_at(35.7, 140.08), ["Edogawa City"]),
        (point_at(35.5, 139.6), ["Northern Yokohama City"]),
        (named("Yokohama", 35.5, 139.6), ["Northern Yokohama City", "Southern Yokohama City"]),
        (named("Shinjuku", 35.7, 139.7), ["Shinjuku City"]),
        (named("Tokyo", 35.7, 139.7), ["Shinjuku City", "Edogawa City"]),
        (named("Kobe", 34.7, 135.5), ["Osaka City"]),
    ],
)
def test_a_place_gets_the_warnings_of_its_own_town(place, expected):
    found = japan(warning_map(dict.fromkeys(TOWNS, "03"))).at(place)
    assert (areas(found.alerts), found.unmatched, found.is_whole) == (expected, [], True)


def test_a_point_in_no_town_is_told_of_the_warnings_around_it_and_gets_no_all_clear():
    at_sea = point_at(35.7, 140.2)
    found = japan(warning_map({EDOGAWA: "07", OSAKA: "05"})).at(at_sea)
    assert (found.alerts, areas(found.unmatched)) == ([], ["Edogawa City"])
    assert not japan(warning_map()).at(at_sea).is_whole


def test_a_prefecture_and_the_country_get_the_warnings_of_all_their_towns():
    found = japan(warning_map(dict.fromkeys([HACHIOJI, SOUTH_YOKOHAMA, OSAKA], "03")))
    assert areas(found.across("JP-13").alerts) == ["Hachioji City"]
    (alert,) = found.across("JP").alerts
    assert alert.in_language("ja").areas == ["八王子市", "横浜市南部", "大阪市"]
    assert found.across("JP").is_whole
    assert not found.across("JP-47").is_whole


def test_a_town_that_is_missing_from_a_report_gets_no_all_clear_and_nor_do_its_areas():
    reports = warning_map()
    reports[0] = report("VPWW55", {town: [NOTHING] for town in TOWNS if town != NORTH_YOKOHAMA})
    found = japan(reports)
    assert not found.at(point_at(35.5, 139.6)).is_whole
    assert [found.across(code).is_whole for code in ("JP", "JP-14", "JP-13")] == [
        False,
        False,
        True,
    ]


def test_a_warned_area_with_no_outline_may_be_anywhere_in_its_prefecture():
    found = japan(warning_map({"1399900": "03"}, towns=[*TOWNS, "1399900"]))
    assert areas(found.at(IN_SHINJUKU).unmatched) == ["JMA's area 1399900"]
    assert areas(found.across("JP-13").alerts) == ["JMA's area 1399900"]
    assert found.at(point_at(34.7, 135.5)).unmatched == []


@pytest.mark.parametrize(
    "damaged",
    [
        None,
        {"warning": {}},
        report("VPWW60", {OSAKA: []}),
        report("VPWW60", {OSAKA: [{"status": "発表"}]}),
        report("VPWW60", {OSAKA: [{"code": 6, "status": "発表"}]}),
        report("VPWW60", {"Osaka": [NOTHING]}),
        report("VPWW60", {OSAKA: [NOTHING]}, at="yesterday"),
    ],
)
def test_a_damaged_report_leaves_the_others_but_no_all_clear(damaged):
    found = japan([damaged, *warning_map({SHINJUKU: "03"})]).at(IN_SHINJUKU)
    assert (len(found.alerts), found.is_whole) == (1, False)


@pytest.mark.parametrize("reports", [[], [{}], {"reports": []}])
def test_a_map_with_no_report_is_refused(reports):
    with pytest.raises((ValueError, TypeError)):
        parse_map(reports)


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        # The code 20 means fog in the map.
        (flood("20"), [("Level 2 river flood advisory", "yellow")]),
        (flood("31"), [("Level 3 river flood warning", "orange")]),
        (flood("53"), [("Level 5 river flood emergency warning", "red")]),
        (flood("70"), [("Warning of an unknown kind (JMA code flood 70)", None)]),
        (flood("10"), []),
        (flood(status="訓練"), []),
        (flood(infoType="取消"), []),
        (flood(class20Codes=[OSAKA]), []),
    ],
)
def test_river_floods(sent, expected):
    found = japan(warning_map(), [sent]).at(IN_SHINJUKU)
    assert [(each.event, each.level) for each in found.alerts] == expected
    assert (found.unmatched, found.is_whole) == ([], True)


def test_a_flood_that_names_no_town_is_no_all_clear():
    in_tokyo = flood(class20Codes=None, officeCodes=["130000"])
    (unmatched,) = japan(warning_map(), [in_tokyo]).at(IN_SHINJUKU).unmatched
    assert (unmatched.level, unmatched.description) == ("red", "神田川")
    nowhere = flood(class20Codes=[], officeCodes=[])
    assert not japan(warning_map(), [nowhere]).at(IN_SHINJUKU).is_whole


def test_an_outline_that_is_no_towns_is_left_out():
    boxes = {("hoppo", "Nemuro Region", "根室地方"): (44, 146, 45, 147)}
    assert parse_outlines(outlines(boxes)) == []


@pytest.mark.parametrize("boxes", [{}, {(OSAKA, "Swapped", "逆"): (135.4, 34.6, 135.6, 34.8)}])
def test_outlines_that_are_missing_or_not_in_japan_are_refused(boxes):
    with pytest.raises(ValueError, match="outline"):
        parse_outlines(outlines(boxes))
