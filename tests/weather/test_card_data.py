"""What the card is given: the series in a result's `_meta`, and its words and icons."""

import json
import re

import pytest

from tests.harness.client import META, MODERN
from tools.weather.domain.conditions import WMO_CODES
from tools.weather.mcp.card import page
from tools.weather.sources.met_norway.client import condition_of

pytestmark = pytest.mark.once

KEY = "weathermcp/series"
TRANSLATIONS = {
    path.stem: json.loads(path.read_text()) for path in page.FOLDER.glob("translations/*.json")
}


def test_a_forecast_carries_its_hours_to_come_beside_the_answer(mcp, clock, sky):
    clock("2026-12-25T20:20Z")
    wet = {"temperature": None, "precipitation": 2.54, "code": 63, "probability": 80}
    sky({"2026-12-25T22:00Z": wet})
    params = {"name": "get_forecast", "arguments": {"city": "London", "days": 1, "units": "us"}}
    series = {
        "runs": [{"start": "2026-12-25T20:00+00:00", "minutes": 60, "steps": 4}],
        "temperature": [50, 50, None, 50],
        "precipitation": [0, 0, 0.1, 0],
        "condition_code": ["clear", "clear", "moderate_rain", "clear"],
        "precipitation_probability": [0, 0, 80, 0],
    }
    # The later calls get the one answer that is kept in memory.
    for revision in (MODERN, MODERN, "2025-11-25"):
        result = mcp.rpc("tools/call", params, revision).json()["result"]
        meta = result.pop("_meta")
        assert meta.pop(KEY) == [series]
        assert list(meta) == ([META + "serverInfo"] if revision == MODERN else [])
        assert "runs" not in json.dumps(result)


def test_an_answer_with_a_row_for_each_hour_needs_no_series(mcp):
    assert "_meta" not in mcp.result("get_weather", city="London", detail="full")
    assert "_meta" not in mcp.result("get_forecast", city="London", time_of_day="evening")


@pytest.mark.parametrize("detail", ["summary", "normal"])
def test_the_series_has_the_hours_that_less_detail_leaves_out(mcp, detail):
    hours = mcp.answer("get_weather", city="London", detail="full")["hourly"]
    (series,) = mcp.result("get_weather", city="London", detail=detail)["_meta"][KEY]
    assert series["runs"][0]["start"] == hours[0]["time"]
    for name in ("temperature", "precipitation", "precipitation_probability"):
        assert series[name] == [hour[name] for hour in hours]


def test_a_longer_series_has_fewer_columns(mcp):
    def columns(days):
        return list(mcp.result("get_forecast", city="London", days=days)["_meta"][KEY][0])

    assert columns(3) == ["runs", "temperature", "precipitation", "condition_code"]
    assert columns(16) == ["runs", "temperature", "precipitation"]


def test_a_comparison_has_a_series_for_each_city_and_a_run_for_each_stretch(mcp, clock):
    clock("2026-12-25T09:00Z")
    asked = {"start": "tomorrow", "days": 2, "time_of_day": "06-09"}
    result = mcp.result("compare_weather", cities=["Qzxwvk", "Tokyo"], **asked)
    failed, tokyo = result["_meta"][KEY]
    assert (failed, len(tokyo["temperature"])) == (None, 6)
    assert tokyo["runs"] == [
        {"start": f"2026-12-{day}T06:00+09:00", "minutes": 60, "steps": 3} for day in (26, 27)
    ]


def test_every_condition_has_an_icon_a_sky_and_a_name_in_each_language():
    codes = set(WMO_CODES.values()) | {
        condition_of(f"{strength}{kind}{showers}{thunder}")
        for strength in ("light", "", "heavy")
        for kind in ("rain", "sleet", "snow")
        for showers in ("", "showers")
        for thunder in ("", "andthunder")
    }
    looks = json.loads((page.FOLDER / "conditions.json").read_text())
    icons = (page.FOLDER / "icons.svg").read_text()
    symbols = dict(re.findall(r'<symbol id="icon-([\w-]+)"(.*)', icons))
    assert looks.keys() == codes
    for look in looks.values():
        assert f".sky.{look['sky']} " in (page.FOLDER / "styles/sky.css").read_text()
        if "#sun" in symbols[look["icon"]]:
            assert "#moon" in symbols[f"{look['icon']}-night"]
    for words in TRANSLATIONS.values():
        assert words["conditions"].keys() == codes
        assert len(set(words["conditions"].values())) == len(codes)


def test_each_language_has_every_label_and_is_marked_as_model_translated():
    def blanks(words):
        return {name: re.findall(r"\{\w+\}", text) for name, text in words["labels"].items()}

    marked = {name for name, words in TRANSLATIONS.items() if words["origin"] == "model-translated"}
    assert marked == TRANSLATIONS.keys() - {"en"} == {"de", "fr", "es", "pt", "ja", "zh"}
    for words in TRANSLATIONS.values():
        assert blanks(words) == blanks(TRANSLATIONS["en"])
        assert len(words["labels"]["compass"].split()) == 8
    assert set(re.findall(r'label\("(\w+)"', page.build())) <= blanks(TRANSLATIONS["en"]).keys()
