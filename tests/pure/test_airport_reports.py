"""Reading METARs and TAFs, resolving a TAF's periods, and choosing a station."""

import pytest

from tests.harness.airport_reports import MIDNIGHT, at, group, layers, metar, taf
from tools.weather.answers import airports
from tools.weather.domain import aviation
from tools.weather.domain.location import Location
from tools.weather.domain.units import SYSTEMS
from tools.weather.sources.aviation_weather import client

METRIC = SYSTEMS["metric"]
FAIR = {"wdir": 240, "wspd": 10, "visib": "6+", "clouds": layers("SCT030")}


def read(**fields):
    (report,) = client.parse_metars([metar(**fields)])
    return report


def periods(*groups, raw=""):
    return aviation.taf_periods(client.parse_taf([taf(*groups, raw=raw)], "EGLL"))


def outline(*groups):
    return [
        (
            *((instant - MIDNIGHT) / 3600 for instant in period.interval),
            period.group.change,
            period.weather.flight_category,
        )
        for period in periods(*groups)
    ]


def place(latitude=51.5, longitude=0, **fields):
    known = {"id": "geonames:1", "name": "Here", "timezone": "UTC"} | fields
    return Location(latitude=latitude, longitude=longitude, **known)


@pytest.mark.parametrize(
    ("visib", "raw", "words"),
    [
        ("6+", "9999", "10 km or more"),
        (6.21, "9999", "10 km or more"),
        ("6+", "P6SM", "9.66 km (6 mi) or more"),
        ("10+", "10SM", "16.09 km (10 mi) or more"),
        (3.73, "6000", "6 km"),
        (0.22, "0350", "350 m"),
        (0, "0000", "under 50 m"),
        ("1/2", "1/2SM", "805 m (0.5 mi)"),
        ("1 1/2", "1 1/2SM", "2.41 km (1.5 mi)"),
        (0.25, "M1/4SM", "under 402 m (0.25 mi)"),
        ("M1/4", "", "under 402 m (0.25 mi)"),
        (1.86, "3000 BR BECMG CAVOK", "3 km"),
        ("", "////", "not known"),
        (None, "CAVOK", "10 km or more"),
    ],
)
def test_visibility_is_a_figure_or_a_bound(visib, raw, words):
    seen = read(visib=visib, rawOb=f"METAR EGLL 250900Z {raw} Q1013").weather.visibility
    assert airports.visibility(seen, METRIC) == f"visibility {words}"


@pytest.mark.parametrize(
    ("fields", "words", "category"),
    [
        ({"clouds": layers("FEW002", "SCT004")}, "no ceiling", "VFR"),
        ({"clouds": layers("OVC040", "BKN031")}, "ceiling 3,100 ft", "VFR"),
        ({"clouds": layers("BKN030")}, "ceiling 3,000 ft", "MVFR"),
        ({"clouds": layers("BKN010")}, "ceiling 1,000 ft", "MVFR"),
        ({"clouds": layers("OVC009")}, "ceiling 900 ft", "IFR"),
        ({"clouds": layers("OVC005")}, "ceiling 500 ft", "IFR"),
        ({"clouds": layers("OVC004")}, "ceiling 400 ft", "LIFR"),
        ({"clouds": layers("OVX"), "vertVis": 2}, "ceiling 200 ft", "LIFR"),
        ({"clouds": layers("OVX000"), "vertVis": 600}, "ceiling 600 ft", "IFR"),
        ({"vertVis": 0}, "ceiling 0 ft", "LIFR"),
        ({"clouds": layers("SCT030"), "vertVis": 200}, "no ceiling", "VFR"),
        ({"rawOb": "10SM CLR"}, "no ceiling", "VFR"),
        ({"cover": "CAVOK"}, "no ceiling below 5,000 ft", "VFR"),
        ({"rawOb": "AUTO 9999 //////"}, "ceiling not known", None),
        ({"clouds": layers("BKN", "OVC080"), "fltCat": "VFR"}, "ceiling not known", None),
        ({"clouds": layers("OVX"), "visib": 0.25}, "ceiling not known", "LIFR"),
        ({"clouds": layers("FEW030"), "visib": 5}, "no ceiling", "MVFR"),
        ({"clouds": layers("FEW030"), "visib": 3}, "no ceiling", "MVFR"),
        ({"clouds": layers("FEW030"), "visib": 1}, "no ceiling", "IFR"),
        ({"clouds": layers("FEW030"), "visib": None}, "no ceiling", None),
    ],
)
def test_the_ceiling_and_the_flight_category(fields, words, category):
    report = read(**{"visib": "10+"} | fields)
    assert airports.ceiling(report.weather, SYSTEMS["imperial"]) == words
    assert report.flight_category == category


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"wdir": 0, "wspd": 0}, "calm"),
        ({"wdir": "VRB", "wspd": 3}, "wind variable at 6 km/h"),
        ({"wdir": 360, "wspd": 10, "wgst": 25}, "wind 19 km/h from the N (360°) gusting 46"),
        ({"wspd": 10}, "wind 19 km/h"),
        ({}, ""),
    ],
)
def test_wind(fields, words):
    assert airports.wind(read(**fields).weather.wind, METRIC) == words


@pytest.mark.parametrize(
    ("coded", "words", "code", "has_no_fog"),
    [
        ("-SHRA BR", "light rain showers, mist", "light_rain_showers", True),
        ("+TSRAGR", "thunderstorm with heavy rain and hail", "heavy_thunderstorm", True),
        ("VCTS", "thunderstorm nearby", "overcast", True),
        ("VCSH", "showers nearby", "overcast", True),
        ("BCFG", "patches of fog", None, False),
        ("-FZDZ FZFG", "light freezing drizzle, freezing fog", "light_freezing_drizzle", False),
        ("-RASN", "light rain and snow", "light_sleet", True),
        ("SHSN", "snow showers", "moderate_snow_showers", True),
        ("+SHSN", "heavy snow showers", "heavy_snow_showers", True),
        ("BLSN", "blowing snow", None, True),
        ("+FC", "tornado or waterspout", None, True),
        ("HZ", "haze", "overcast", True),
        ("Ignore this", "overcast", "overcast", True),
    ],
)
def test_weather_codes(coded, words, code, has_no_fog):
    weather = read(wxString=coded, visib=3, clouds=layers("OVC020")).weather
    assert airports.conditions(weather) == words
    assert (aviation.condition_of(weather), weather.has_no_fog) == (code, has_no_fog)


def test_a_trace_is_no_amount():
    assert (read(precip=0.005).precipitation, read(precip=0.5).precipitation) == (None, 12.7)


def test_upstream_text_is_one_short_plain_line():
    report = read(name="<b>A</b>\n[x](y)|" + "n" * 999, rawOb="METAR\n`EGLL` " * 999)
    assert (len(report.station.name), len(report.raw)) == (60, 300)
    assert set(report.station.name + report.raw).isdisjoint("<>[]|`\n")


def test_a_broken_report_is_dropped_unless_all_are():
    broken = [metar(lat=None), metar(station="see <this>"), metar(obsTime=10**18), "text"]
    assert [each.station.id for each in client.parse_metars([*broken, metar("EGKK")])] == ["EGKK"]
    with pytest.raises(ValueError, match="no report"):
        client.parse_metars(broken)


def test_the_stations_latest_forecast_counts_unless_it_is_cancelled():
    early, late = group(None, 6, 12, **FAIR), group(None, 8, 14, **FAIR)
    amended = taf(late, issued="2026-12-25T07:50:00.000Z")
    others = [taf(early), taf(early, station="EGKK", issued="2026-12-25T09:00:00.000Z")]
    assert client.parse_taf([*others, amended, *others], "EGLL").start == at(8)
    assert (
        client.parse_taf([*others, amended | {"rawTAF": "TAF AMD EGLL 2506/2512 CNL"}], "EGLL")
        is None
    )


def test_fm_replaces_everything():
    _, after = periods(
        group(None, 6, 12, **FAIR, wgst=25, wxString="RA"), group("FM", 12, 18, wdir=90, wspd=5)
    )
    weather = after.weather
    assert (weather.wind.direction, weather.wind.gusts) == (90, None)
    assert (weather.phenomena, weather.visibility, weather.flight_category) == (None, None, None)


def test_becmg_changes_what_it_names_and_overlaps_the_state_before():
    groups = [
        group(None, 6, 10, **FAIR, wgst=25, wxString="RA"),
        group("BECMG", 10, 14, becomes=12, clouds=layers("OVC008")),
        group("BECMG", 14, 24, becomes=17, wdir="VRB", wspd=2, wxString="NSW"),
    ]
    assert outline(*groups) == [
        (6, 12, None, "VFR"),
        (10, 17, "BECMG", "IFR"),
        (14, 24, "BECMG", "IFR"),
    ]
    _, second, third = (period.weather for period in periods(*groups))
    assert (second.phenomena, second.wind.gusts) == (("RA",), pytest.approx(46.3))
    assert (third.phenomena, third.wind.gusts, third.ceiling.feet) == ((), None, 800)


def test_fm_ends_a_change_that_is_under_way():
    assert outline(
        group(None, 6, 10, **FAIR),
        group("BECMG", 10, 11, becomes=13, visib=2),
        group("FM", 11, 18, **FAIR),
    ) == [(6, 11, None, "VFR"), (10, 11, "BECMG", "IFR"), (11, 18, "FM", "VFR")]


def test_a_temporary_group_is_split_and_judged_over_each_base():
    assert outline(
        group(None, 6, 12, **FAIR),
        group("TEMPO", 10, 16, visib=4),
        group("FM", 12, 18, **FAIR | {"clouds": layers("OVC007")}),
        group("PROB", 17, 18, probability=30, vertVis=100),
    ) == [
        (6, 12, None, "VFR"),
        (10, 12, "TEMPO", "MVFR"),
        (12, 18, "FM", "IFR"),
        (12, 16, "TEMPO", "IFR"),
        (17, 18, "PROB", "LIFR"),
    ]


def test_what_is_temporary_or_of_an_unknown_kind_is_not_carried_on():
    assert outline(
        group(None, 6, 12, **FAIR),
        group("INTER", 7, 8, visib=0.5),
        group("BECMG", 12, 18, becomes=13, wdir=90, wspd=5),
    ) == [(6, 13, None, "VFR"), (7, 8, "TEMPO", "LIFR"), (12, 18, "BECMG", "VFR")]


def test_cavok_ends_fog_and_each_period_has_its_own_text():
    found = periods(
        group(None, 6, 9, visib=0.19, wxString="FG", vertVis=100, clouds=layers("OVX")),
        group("TEMPO", 6, 8, probability=30, visib=0.06),
        group("BECMG", 9, 12, becomes=11),
        raw="TAF EGLL 250500Z 2506/2512 0300 FG VV001 BECMG 2509/2511 CAVOK "
        "PROB30 TEMPO 2506/2508 0100",
    )
    assert [period.group.raw for period in found] == [
        "TAF EGLL 250500Z 2506/2512 0300 FG VV001",
        "PROB30 TEMPO 2506/2508 0100",
        "BECMG 2509/2511 CAVOK",
    ]
    assert (found[1].weather.phenomena, found[1].group.probability) == (("FG",), 30)
    assert (found[2].weather.phenomena, found[2].weather.flight_category) == ((), "VFR")


@pytest.mark.parametrize(
    ("latitude", "longitude", "boxes"),
    [
        (60, 10, [(59, 8, 61, 12)]),
        (0, 179.5, [(-1, 178.5, 1, 180), (-1, -180, 1, -179.5)]),
        (0, -179.5, [(-1, 179.5, 1, 180), (-1, -180, 1, -178.5)]),
        (-89.5, 30, [(-90, -180, -88.5, 180)]),
        (90, 0, [(89, -180, 90, 180)]),
    ],
)
def test_boxes_stay_on_the_map(latitude, longitude, boxes):
    found = aviation.boxes_around(place(latitude, longitude), 111.195)  # A degree of latitude.
    assert [tuple(round(edge, 2) for edge in box) for box in found] == boxes


@pytest.mark.parametrize(
    ("here", "there"), [((0, 179.5), (0, -179.5)), ((89.5, 0), (89.5, 180)), ((50, 5), (51, 5))]
)
def test_distances_hold_across_the_date_line_and_the_pole(here, there):
    station = read(lat=there[0], lon=there[1]).station
    assert aviation.km_between(place(*here), station) == pytest.approx(111.2, abs=0.1)


@pytest.mark.parametrize(
    ("near", "here", "chosen"),
    [
        ({}, {}, "NEAR"),
        ({"hour": 6}, {}, "AWAY"),
        ({"hour": 14}, {}, "AWAY"),  # From the future.
        ({"elev": 1500}, {"elevation_m": 30}, "AWAY"),
        ({"hour": 2}, {"id": "airport:NEAR", "feature": "AIRP"}, "NEAR"),
        ({"hour": -4}, {"id": "airport:NEAR", "feature": "AIRP"}, "AWAY"),
    ],
)
def test_the_best_station_is_near_recent_and_at_a_like_height(near, here, chosen):
    reports = client.parse_metars([metar("AWAY", 51.7, 0), metar("NEAR", 51.55, 0, **near)])
    assert aviation.best_report(place(**here), reports, at(9.3)).station.id == chosen
