import json

import pytest

from tests.harness.needs import facts
from weathermcp.simulation.host import Response


@pytest.fixture
def primary(upstreams):
    return upstreams["open_meteo_forecast"]


@pytest.fixture
def backup(upstreams):
    return upstreams["met_norway"]


@pytest.fixture
def replay(upstreams, clock):
    def arrange(service, capture, now, status=200):
        recorded = (facts() / "captures" / capture).read_bytes()
        upstreams[service].handler = lambda call: Response(recorded, status)
        clock(now)
        return json.loads(recorded) if capture.endswith(".json") else None

    return arrange
