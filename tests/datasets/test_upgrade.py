"""Weather and lookups that earlier releases stored are migrated, and served in an outage."""

import hashlib
import json
from datetime import datetime, timedelta

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from tests.harness.weather import frosts_between
from tools.weather.datasets import codec
from tools.weather.domain.readings import AirQuality, Forecast, Moment, Months, OlderHours
from tools.weather.domain.timeline import Timeline
from tools.weather.models import Lookup
from weathermcp.datasets.models import StoredData
from weathermcp.storage import memory

UV = [0, 0.15, 2, 3.45, 11.05]


@pytest.fixture
def upgrade(upstreams, clock):
    """`upgrade(store)` calls `store(apps)` on an older schema. Then every source is down."""
    clock("2027-01-04T12:00Z")

    def run(store, start="0003_territories_and_airports"):
        try:
            store(MigrationExecutor(connection).migrate([("weather", start)]).apps)
        finally:
            executor = MigrationExecutor(connection)
            executor.migrate(executor.loader.graph.leaf_nodes())
        memory.clear_all()
        for service in ("open_meteo_forecast", "open_meteo_air_quality", "met_norway"):
            upstreams[service].fault = "html"

    return run


def hours_from(first):
    start = int(datetime.fromisoformat(first).timestamp())
    return range(start, start + 3600 * len(UV), 3600)


def packed(starts, **fields):
    columns = {"temperature": [20, 21, 22, 23, 24.5], "uv_index": UV, "wind_speed": [7] * 5}
    timeline = Timeline(starts, [start + 3600 for start in starts], ["clear"] * 5, columns)
    return codec.encode(Forecast(timeline=timeline, **fields))


def as_json(starts):
    values = zip(starts, [20, 21, 22, 23, 24.5], UV, strict=True)
    rows = [[at, 1, "clear", air, *[None] * 4, 7, None, uv, None, None] for at, air, uv in values]
    return json.dumps({"provider": "open-meteo", "periods": rows})


def store(place, data, dataset="forecast", provider="open-meteo"):
    StoredData.objects.create(
        dataset=dataset,
        subject=place["id"],
        provider=provider,
        fetched_at=timezone.now(),
        data=data,
    )


def store_report(apps, place, data, seconds_later=0):
    apps.get_model("weather", "Report").objects.create(
        place=apps.get_model("weather", "Place").objects.get(identifier=place["id"]),
        kind="forecast",
        provider="open-meteo",
        fetched_at=timezone.now() + timedelta(seconds=seconds_later),
        data=data,
    )


def test_stored_hours_are_corrected_in_every_form(mcp, upgrade):
    cases = {  # The first label, and the time that it is truly for.
        "London": ("2027-01-05T07:00+00:00", "07:00", "packed"),
        "Chennai": ("2027-01-05T07:00+05:30", "07:30", "packed"),
        "47.56,-52.71": ("2027-01-05T07:00-03:30", "06:30", "packed"),
        "Kathmandu": ("2027-01-05T07:00+05:45", "07:45", "json"),
        "Adelaide": ("2027-01-05T07:00+10:30", "07:30", "report"),
    }
    places = {city: mcp.answer("get_forecast", city=city)["place"] for city in cases}

    def store_all(apps):
        for city, (label, _, form) in cases.items():
            starts, place = hours_from(label), places[city]
            if form == "report":
                store_report(apps, place, as_json(starts))
            else:
                store(place, packed(starts) if form == "packed" else as_json(starts).encode())
        hours = [Moment(time=at, values={"us_aqi": 40}) for at in hours_from(cases["Chennai"][0])]
        now = Moment(time=int(timezone.now().timestamp()), values={"us_aqi": 30})
        store(places["Chennai"], codec.encode(AirQuality(current=now, hours=hours)), "air quality")

    upgrade(store_all)
    asked = {"start": "2027-01-05", "time_of_day": "all"}
    for city, (_, first, _) in cases.items():
        rows = mcp.answer("get_forecast", city=city, **asked)["hourly"]
        assert rows[0]["time"][11:16] == first
        assert [row["temperature"] for row in rows] == [20, 21, 22, 23, 24.5]
        assert [row["wind_speed"] for row in rows] == [7] * 5
        assert [row.get("uv_index") for row in rows] == pytest.approx([*UV[1:], None], abs=0.051)
    air = mcp.answer("get_air_quality", city="Chennai", **asked)
    assert (air["current"]["time"][11:16], air["hourly"][0]["time"][11:16]) == ("17:30", "07:30")


def test_only_rows_that_cannot_be_corrected_are_removed(upgrade):
    whole, half = hours_from("2027-01-05T07:00Z"), hours_from("2027-01-05T07:30Z")
    older = OlderHours(provider="open-meteo", fetched_at=0, edge=whole[2])

    def store_all(apps):
        store({"id": "fallback"}, packed(whole), provider="met-norway")
        store({"id": "mixed"}, packed(whole, older_end=older), provider="met-norway")
        store({"id": "of no known zone"}, packed(half))
        store({"id": "damaged"}, b"\x02damaged")
        store({"id": "place"}, b"older", "climate")
        store({"id": "place"}, b"newer", "frosts")

    upgrade(store_all)
    assert {(row.subject, row.dataset, bytes(row.data)) for row in StoredData.objects.all()} == {
        ("fallback", "forecast", packed(whole)),
        ("place", "climate", b"newer"),
    }


@pytest.mark.parametrize(
    ("tool", "asked"),
    [
        ("get_climate", {"month": "april"}),
        ("get_weather_history", {"start": "2020-04", "interval": "month"}),
    ],
)
def test_months_of_the_archives_own_days_are_stale_until_fetched_again(mcp, upstreams, tool, asked):
    upstreams.state["sky"] = frosts_between((11, 5), (4, 20))
    mcp.answer(tool, city="Leeds", **asked)
    months = codec.decode(Months, bytes(StoredData.objects.get().data)).months
    changes = {"precipitation": 99, "frost_days": None}
    released = {"months": [month.model_dump() | changes for month in months]}
    StoredData.objects.update(data=codec.encode(Months(**released)))
    memory.clear_all()

    upstreams["open_meteo_archive"].script = ["html"]
    old = mcp.answer(tool, city="Leeds", **asked)
    assert (old["source"]["stale"], old["monthly"][0]["precipitation"]) == (True, 99)
    assert ("Frost dates are missing" in old["summary"]) == (tool == "get_climate")
    new = mcp.answer(tool, city="Leeds", **asked)
    assert (new["source"]["stale"], new["monthly"][0]["precipitation"]) == (False, 0)
    assert new["monthly"][0]["frost_days"] == 20


def test_a_json_row_is_packed_with_all_its_values(upgrade):
    rows = [
        [0, 1, "fog", 1.5, -2.0, 0.0, 10.0, None, 18.0, 36.0, 0.25, None, None],
        [3600, 6, None, 3.0, None, 4.5, None, None, 7.2, None, None, -1.0, 6.0],
    ]
    released = json.dumps({"provider": "met-norway", "periods": rows, "expires": 9.0}).encode()

    def store_all(apps):
        store({"id": "whole"}, released, provider="met-norway")
        store({"id": "damaged"}, b'{"periods": [[0, 1]]}')
        store({"id": "Toronto"}, b"\x02", "alerts", "eccc")
        store({"id": "of another family"}, b"{}", "forecast", "acme")

    upgrade(store_all, start="0005_drop_gazetteer")
    stored = {row.subject: bytes(row.data) for row in StoredData.objects.all()}
    forecast = codec.decode(Forecast, stored.pop("whole"))
    assert stored == {"of another family": b"{}"}
    steps = forecast.timeline[:]
    assert (list(steps.starts), list(steps.ends)) == ([0, 3600], [3600, 25_200])
    assert (steps.conditions, forecast.expires) == (["fog", None], 9)
    assert steps.columns == {
        "temperature": [1.5, 3],
        "apparent_temperature": [-2, None],
        "precipitation": [0, 4.5],
        "precipitation_probability": [10, None],
        "snowfall": [None, None],
        "wind_speed": [18, 7.2],
        "wind_gusts": [36, None],
        "uv_index": [0.25, None],
        "temperature_min": [None, -1],
        "temperature_max": [None, 6],
    }


def test_a_report_replaces_only_an_older_row(mcp, upgrade, sky):
    sky(temperature=-4)
    places = {city: mcp.answer("get_forecast", city=city)["place"] for city in ("London", "Leeds")}

    def store_all(apps):
        for city, seconds_later in (("London", 5), ("Leeds", -600)):
            data = as_json(hours_from("2027-01-05T07:00Z"))
            store_report(apps, places[city], data, seconds_later)

    upgrade(store_all, start="0005_drop_gazetteer")
    asked = {"start": "2027-01-05", "time_of_day": 7}
    answers = [mcp.answer("get_forecast", city=city, **asked) for city in places]
    assert [answer["hourly"][0]["temperature"] for answer in answers] == [20, -4]


@pytest.mark.parametrize(("query", "key"), [("Elkville", "2\nelkville"), ("01234", "01234")])
def test_a_lookup_by_the_first_rules_serves_while_the_geocoder_is_down(
    mcp, upgrade, upstreams, query, key
):
    place = {"id": "geonames:1", "name": "Elkville", "latitude": 40, "longitude": -78}
    findings = {"matches": [{"place": place | {"timezone": "America/New_York"}}]}

    def store_all(apps):
        Lookup.objects.create(
            digest=hashlib.sha256(key.encode()).hexdigest(),
            findings=json.dumps(findings),
            fresh_until=timezone.now() + timedelta(days=20),
        )

    upgrade(store_all, start="0005_drop_gazetteer")
    geocoder = upstreams["open_meteo_geocoding"]
    geocoder.fault = "html"
    assert mcp.answer("find_place", query=query)["places"][0]["id"] == "geonames:1"
    assert geocoder.calls
