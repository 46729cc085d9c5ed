"""What `weathermcp.family` does that none of our own families shows."""

import importlib
import pkgutil
import re

import pytest
from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel

import weathermcp.family
from tests.harness.processes import ROOT
from weathermcp.datasets import cache
from weathermcp.datasets.models import StoredData
from weathermcp.datasets.tasks import prune_cached_datasets
from weathermcp.family import Call, Caller, Unavailable, number_setting, text_setting
from weathermcp.family.datasets import CachedDataset, Source
from weathermcp.family.testing import Trial
from weathermcp.family.upstream import Outage, health_check, one_at_a_time
from weathermcp.health import checks
from weathermcp.storage.models import Lease


class Echo(BaseModel):
    letters: int


@pytest.fixture
def down():
    return set()


@pytest.fixture
def echoes(down, monkeypatch):
    def source(name):
        def fetch(wanted):
            if name in down:
                raise Outage("it is down")
            return Echo(letters=len(wanted.subject))

        return Source(name, f"By {name}", fetch)

    monkeypatch.setitem(cache.DATASETS, "echo", None)  # So that it is removed afterwards.
    del cache.DATASETS["echo"]
    sources = [source("first"), source("second")]
    return CachedDataset("echo", "The echo", Echo, sources, fresh_seconds=60, usable_seconds=600)


def get(dataset, key):
    return dataset.get(key, Call(Caller("tester", frozenset())))


def test_a_dataset_fails_over_then_goes_stale_and_is_then_pruned(echoes, down, clock):
    clock("2026-12-28T12:00Z")
    down.add("first")
    assert get(echoes, "a").source.attribution == "By second"
    down.add("second")
    clock("2026-12-28T12:05:30Z")
    assert get(echoes, "a").source.warnings() == [
        "Stale: this data is 5 minutes old, as nothing newer can be had right now."
    ]
    assert echoes.kept("a").source.stale
    clock("2026-12-28T12:11Z")
    assert echoes.kept("a") is None
    with pytest.raises(Unavailable, match="The echo is unavailable"):
        get(echoes, "a")
    prune_cached_datasets()
    assert not StoredData.objects.exists()


def test_any_text_can_be_a_key(echoes):
    keys = ["a" * 500, "a" * 501, "a\0", "a", ""]
    assert [get(echoes, key).data.letters for key in keys] == [500, 501, 2, 1, 0]
    assert StoredData.objects.count() == 5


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
    manual = "".join(
        (ROOT / "docs" / page).read_text() for page in ("adding-a-tool.md", "families.md")
    )
    shown = set(re.findall(r"`@?(\w+)", manual))
    parts = pkgutil.iter_modules(weathermcp.family.__path__, "weathermcp.family.")
    for module in (weathermcp.family, *(importlib.import_module(part.name) for part in parts)):
        assert set(module.__all__) - shown == set()


def test_names_that_postgresql_would_refuse_are_dealt_with_on_any_database():
    with pytest.raises(ImproperlyConfigured, match="40 characters"):
        CachedDataset(
            "a" * 41, "A", Echo, [Source("b", "B", print)], fresh_seconds=1, usable_seconds=1
        )
    with one_at_a_time("a" * 300):
        assert len(Lease.objects.get().name) <= 200


def test_a_setting_comes_from_the_environment_unless_django_has_it(settings, monkeypatch):
    settings.HARBOUR = "Cork"
    for name, value in {"HARBOUR": "Dover", "BERTHS": " 12 ", "DEPTH": "deep"}.items():
        monkeypatch.setenv(name, value)
    assert (text_setting("HARBOUR").value, number_setting("BERTHS", 1).value) == ("Cork", 12)
    with pytest.raises(ImproperlyConfigured, match="DEPTH"):
        number_setting("DEPTH", 1)
