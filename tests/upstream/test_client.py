"""Faults, large bodies, redirects, retries and the breaker, as a weather call meets them."""

import gzip
import time

import pytest

from tests.harness.forecasts import points, provider
from weathermcp.datasets.models import StoredData
from weathermcp.simulation import Response
from weathermcp.upstream import service_status

pytestmark = pytest.mark.once


@pytest.mark.parametrize(
    "fault", ["error", "html", "half", "drop", "huge", "hang", "trickle", "trickle-headers"]
)
def test_any_fault_fails_over_and_is_never_cached(mcp, primary, monkeypatch, fault):
    monkeypatch.setattr("tools.weather.sources.open_meteo.forecast.SECONDS", 1.5)
    primary.fault = fault
    assert provider(mcp) == "met-norway"
    assert StoredData.objects.get(dataset="forecast").provider == "met-norway"


@pytest.mark.parametrize(("megabytes", "is_refused"), [(7, False), (9, True)])
def test_a_small_body_that_unpacks_to_a_huge_one_is_refused(mcp, upstreams, megabytes, is_refused):
    valid = b'{"features": []}'.ljust(megabytes * 1024 * 1024)
    upstreams["nws"].script = [Response(gzip.compress(valid), headers={"Content-Encoding": "gzip"})]
    text = mcp.result("get_alerts", city="Miami")["content"][0]["text"]
    assert ("too large" if is_refused else "No weather alerts") in text


def test_gzip_and_redirects_within_the_host_are_followed(mcp, upstreams):
    empty = Response(gzip.compress(b'{"features": []}'), headers={"Content-Encoding": "gzip"})
    upstreams["nws"].script = [Response(b"", 301, {"Location": "/nws/moved"}), empty]
    assert mcp.answer("get_alerts", city="Miami")["status"] == "none"
    elsewhere = upstreams.url.replace("127.0.0.1", "localhost")
    upstreams["nws"].script = [Response(b"", 301, {"Location": f"{elsewhere}/nws/moved"}), empty]
    assert "status 301" in mcp.refusal("get_alerts", city="Boston")


def test_a_flapping_upstream_is_retried(mcp, primary):
    primary.script = ["error", "drop"]
    assert provider(mcp) == "open-meteo"


def test_the_breaker_spares_callers_and_then_closes(mcp, primary, monkeypatch):
    monkeypatch.setattr(service_status, "OPEN_SECONDS", 3600)
    primary.fault = "html"
    assert {provider(mcp, point) for point in points(6)} == {"met-norway"}
    assert len(primary.calls) == 3
    primary.fault = None
    service_status._breakers["open_meteo_forecast"].open_until = time.monotonic()
    assert [provider(mcp, city) for city in ("Oslo", "Rome")] == ["open-meteo"] * 2
