import json

import pytest

from tests.harness.client import MODERN
from tests.harness.processes import PROGRAM
from tests.interop import peers

pytestmark = [pytest.mark.drill, pytest.mark.once]


@pytest.fixture
def routes(endpoint):
    return {
        "http": [endpoint],
        "stdio": [*PROGRAM, "stdio"],
        "relay": [*PROGRAM, "stdio", "--url", endpoint],
    }


@pytest.mark.parametrize("route", ["http", "stdio", "relay"])
@pytest.mark.parametrize(
    ("flags", "revision"), [([], MODERN), (["--legacy"], "2025-11-25")], ids=["modern", "legacy"]
)
def test_the_example_completes_its_tour(routes, key, direct, route, flags, revision):
    def forecast_lines():
        days = direct.answer("get_forecast", city="Chennai", days=3)["daily"]
        return ["{date}  {temperature_min} to {temperature_max} °C".format(**day) for day in days]

    before = forecast_lines()
    output = peers.run(*peers.CLIENT_EXAMPLE, *flags, *routes[route], WEATHERMCP_KEY=key).stdout

    assert f"Connected to weathermcp with MCP {revision}\n" in output
    assert "Tools: get_weather, get_forecast, " in output
    assert f"{direct.answer('get_weather', city='Mumbai')['place']['name']}, " in output
    # The two differ only if midnight has passed in Chennai meanwhile.
    assert any(all(line in output for line in lines) for lines in (before, forecast_lines()))


@pytest.mark.parametrize("route", ["http", "relay"])
def test_a_wrong_key_shows_our_message(routes, route):
    done = peers.run(*peers.CLIENT_EXAMPLE, *routes[route], WEATHERMCP_KEY="wrong", status=1)

    assert "Failed: The API key is not valid." in done.stderr
    assert "Traceback" not in done.stderr


def test_version_1_19_uses_tools_resources_and_prompts(endpoint, key, direct):
    script = peers.HERE / "sdk1_client.py"
    done = peers.run_python("mcp1", script, endpoint, WEATHERMCP_KEY=key)
    report = json.loads(done.stdout)

    assert report["opening"]["protocolVersion"] == "2025-06-18"
    assert [tool["name"] for tool in report["list"]["tools"]] == direct.tool_names()
    expected = direct.answer("get_weather", city="Mumbai")
    assert report["known"]["structuredContent"]["place"] == expected["place"]
    assert report["unknown"]["isError"]
    assert "Place not found" in report["unknown"]["content"][0]["text"]
    assert "Open-Meteo" in report["sources"]["contents"][0]["text"]
    assert "Mumbai" in report["prompt"]["messages"][0]["content"]["text"]
