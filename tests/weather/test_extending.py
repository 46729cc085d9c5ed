"""A variable is one row, and a warning source is one folder and one line.

The tests make exactly those edits to a copy of the project, and call a server that runs the copy.
"""

import shutil
import sys
from pathlib import Path

import pytest

from tests.harness.processes import ROOT
from tests.harness.programs import wait_until

pytestmark = [pytest.mark.drill, pytest.mark.once]


@pytest.fixture
def sources(tmp_path):
    """The folder of weather's sources, in a copy of the project."""
    for folder in ("tools", "weathermcp", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "manage.py", tmp_path)
    return tmp_path / "tools/weather/sources"


@pytest.fixture
def start(serve, make_key, tmp_path):
    """Starts the copy in demo mode, and gives a client of it."""

    def client():
        program = (sys.executable, str(tmp_path / "manage.py"))
        server = serve("--demo", program=program, cwd=tmp_path, PYTHONPATH=tmp_path)
        return server.ready().client(make_key())

    return client


def add_line(path, *, after, line):
    text = path.read_text()
    assert text.count(f"{after}\n") == 1
    path.write_text(text.replace(f"{after}\n", f"{after}\n    {line}\n"))


def test_a_variable_is_one_row_and_the_providers_name_where_that_differs(sources, start):
    table = sources.parent / "domain/variables.py"
    add_line(table, after="_TABLE = (", line='Variable("cloud_cover_low", "percent", MEAN, EXTRA),')
    add_line(table, after="_TABLE = (", line='Variable("wind_aloft", "wind_speed", PEAK, EXTRA),')
    names = sources / "open_meteo/parser.py"
    add_line(names, after="VARIABLE_NAMES = {", line='"wind_aloft": "wind_speed_80m",')
    mcp = start()
    # The simulator gives 10 for a variable that it has no formula for, and 10 km/h is 6.2 mph.
    asked = {"include": ["cloud_cover_low", "wind_aloft"], "units": "imperial"}

    at_nine = {"city": "Leeds", "start": "tomorrow", "time_of_day": "9", **asked}
    answer = mcp.answer("get_forecast", **at_nine)
    (hour,), (day,), units = answer["hourly"], answer["daily"], answer["units"]
    assert (hour["cloud_cover_low"], hour["wind_aloft"]) == (10, 6.2)
    assert (day["cloud_cover_low_mean"], day["wind_aloft_max"]) == (10, 6.2)
    assert (units["cloud_cover_low"], units["wind_aloft"]) == ("%", "mph")
    assert "Cloud cover low 10%. Wind aloft up to 6 mph." in answer["summary"]
    assert "Wind aloft max mph" in mcp.text("get_forecast", **at_nine)

    past = mcp.answer("get_weather_history", city="Leeds", start="2020-05-01", **asked)
    assert past["totals"]["wind_aloft_max"] == 6.2
    both = mcp.answer("compare_weather", cities=["Leeds", "Oslo"], start="tomorrow", **asked)
    assert "Highest wind aloft first: Leeds (6 mph); Oslo (6 mph)." in both["summary"]

    tools = {tool["name"]: tool for tool in mcp.rpc("tools/list").json()["result"]["tools"]}
    include = tools["get_forecast"]["inputSchema"]["properties"]["include"]
    assert {"cloud_cover_low", "wind_aloft"} <= set(include["items"]["enum"])


def test_a_warning_source_is_one_folder_and_one_line(sources, start):
    shutil.copytree(Path(__file__).with_name("example_source"), sources / "example")
    line = '"tools.weather.sources.example.client.WARNING_SOURCE",'
    add_line(sources / "registry.py", after="WARNING_SOURCES = [", line=line)
    mcp = start()

    (alert,) = mcp.answer("get_alerts", city="Tokyo")["alerts"]
    assert (alert["event"], alert["level"]) == ("Typhoon", "red")
    assert mcp.answer("get_alerts", city="Sapporo")["status"] == "none"
    assert "Europe and Japan. This" in mcp.answer("get_alerts", city="Mumbai")["summary"]

    # A forecast waits only briefly for warnings, which it fetches in the background.
    (warning,) = wait_until(lambda: mcp.answer("get_forecast", city="Osaka").get("warnings"))
    assert warning["event"] == "Typhoon"
