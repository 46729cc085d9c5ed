"""A paid Open-Meteo plan that lacks the archive and the ensemble."""

import pytest

from tools.weather.sources.open_meteo import simulator as simulated
from weathermcp.health import tasks
from weathermcp.runtime.management.commands import doctor

pytestmark = pytest.mark.once

LACKING = ("open_meteo_archive", "open_meteo_ensemble")
REASON = "plan does not include that service, which needs Open-Meteo's Professional plan"


@pytest.fixture
def standard_plan(upstreams, settings):
    settings.OPEN_METEO_API_KEY = "made-up"
    reason = "This API endpoint requires the API Professional or Enterprise plan"
    for name in LACKING:
        upstreams[name].handler = lambda call: simulated.error(reason, 403)


def health(http):
    return http.get("/health", headers={"Accept": "application/json"}).json()


def test_every_answer_says_that_the_plan_lacks_it(mcp, standard_plan):
    for year in range(2015, 2020):  # More than would open a breaker.
        refusal = mcp.refusal("get_weather_history", city="10,10", start=f"{year}-03-01")
        assert REASON in refusal
        assert "Try again" not in refusal
    assert REASON in mcp.refusal("get_climate", city="10,10")
    for extra in ("normal", "confidence"):
        assert REASON in mcp.answer("get_forecast", city="10,10", include=[extra])["summary"]


def test_health_says_so_and_sees_no_outage(http, standard_plan):
    tasks.check_health()
    report = health(http)
    for name in LACKING:
        assert report["checks"][name]["status"] == "off"
        assert REASON in report["checks"][name]["detail"]
    assert (report["status"], report["incidents"]) == ("ok", [])
    assert "This server's plan does not include past weather and climate." in report["effects"]


def test_doctor_says_the_same(standard_plan):
    found = {finding.subject: finding for finding in doctor.findings()}
    for title in ("Open-Meteo archive", "Open-Meteo ensemble"):
        assert found[title].verdict == "warn"
        assert REASON in found[title].detail


def test_a_better_plan_works_at_once(mcp, http, upstreams, standard_plan):
    mcp.refusal("get_climate", city="10,10")
    upstreams["open_meteo_archive"].handler = None
    mcp.answer("get_climate", city="10,10")
    assert health(http)["checks"]["open_meteo_archive"]["status"] == "ok"


@pytest.mark.parametrize(
    ("reason", "status"), [("The supplied API key is invalid.", 400), ("API key required.", 401)]
)
def test_a_wrong_key_is_not_taken_for_a_plan(mcp, upstreams, standard_plan, reason, status):
    upstreams["open_meteo_archive"].handler = lambda call: simulated.error(reason, status)
    assert "refused our credentials" in mcp.refusal("get_climate", city="10,10")
