import json
from datetime import datetime

import pytest

from tests.harness.needs import facts
from tools.weather.sources.simulated_weather import Hour
from weathermcp.simulation import Response


@pytest.fixture
def replay(upstreams, clock):
    def arrange(service, capture, now, status=200):
        recorded = (facts() / "captures" / capture).read_bytes()
        upstreams[service].handler = lambda call: Response(recorded, status)
        clock(now)
        return json.loads(recorded) if capture.endswith(".json") else None

    return arrange


@pytest.fixture
def friday_at_11(clock):
    clock("2026-12-25T11:20Z")


@pytest.fixture
def skies(upstreams):
    """`skies({41.9: {...}})` gives each place, by its latitude, hours of its own as `sky` does."""

    def arrange(by_latitude):
        def weather(latitude, longitude, instant):
            special = by_latitude.get(round(latitude, 1), {})
            at = {datetime.fromisoformat(start).timestamp(): special[start] for start in special}
            return Hour(**at.get(instant, {}))

        upstreams.state["sky"] = weather

    return arrange


@pytest.fixture
def says(mcp):
    """Makes one call, checks that its summary holds every phrase, and gives the answer."""

    def ask(tool, phrases, /, **arguments):
        answer = mcp.answer(tool, **arguments)
        assert [each for each in phrases if each not in answer["summary"]] == [], answer["summary"]
        return answer

    return ask
