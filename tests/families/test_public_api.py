"""What `weathermcp.family` does that none of our own families shows."""

import importlib
import pkgutil
import re

import pytest
from django.core.exceptions import ImproperlyConfigured

import weathermcp.family
from tests.harness.processes import ROOT
from weathermcp.family import number_setting, text_setting
from weathermcp.family.testing import Trial
from weathermcp.family.upstream import health_check, one_at_a_time
from weathermcp.health import checks
from weathermcp.storage.models import Lease


def test_a_check_that_breaks_does_not_break_the_status_page(http, monkeypatch):
    monkeypatch.setitem(checks.FAMILY_CHECKS, "broken", None)
    del checks.FAMILY_CHECKS["broken"]
    health_check("broken", "Broken")(lambda: 1 / 0)
    report = http.get("/health", headers={"Accept": "application/json"}).json()
    assert report["checks"]["broken"]["detail"] == "the check itself failed"


def test_a_trial_is_a_demo_only_while_it_lasts(mcp):
    pair = {"from_currency": "EUR", "to_currency": "USD"}
    with Trial() as trial:
        trial.answer("get_exchange_rate", **pair)
        trial.simulator["ecb"].fault = "html"
        trial.age_the_cache(seconds=7200)
        summary = trial.answer("get_exchange_rate", **pair)["summary"]
    assert summary.startswith("Simulated data, made up for the demo. Stale: this data is 2 hours")
    assert mcp.answer("get_weather", city="Oslo")["source"]["provider"] != "simulated"


def test_the_manual_names_all_that_is_public():
    manual = (ROOT / "docs/families.md").read_text()
    shown = set(re.findall(r"`@?(\w+)", manual))
    parts = pkgutil.iter_modules(weathermcp.family.__path__, "weathermcp.family.")
    for module in (weathermcp.family, *(importlib.import_module(part.name) for part in parts)):
        assert set(module.__all__) - shown == set()


def test_a_long_lock_name_is_shortened_on_any_database():
    with one_at_a_time("a" * 300):
        assert len(Lease.objects.get().name) <= 200


def test_a_setting_comes_from_the_environment_unless_django_has_it(settings, monkeypatch):
    settings.HARBOUR = "Cork"
    for name, value in {"HARBOUR": "Dover", "BERTHS": " 12 ", "DEPTH": "deep"}.items():
        monkeypatch.setenv(name, value)
    assert (text_setting("HARBOUR").value, number_setting("BERTHS", 1).value) == ("Cork", 12)
    with pytest.raises(ImproperlyConfigured, match="DEPTH"):
        number_setting("DEPTH", 1)
