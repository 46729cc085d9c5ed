import json
import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from tests.harness.client import Client
from weathermcp.health import checks, recording, tasks
from weathermcp.health.models import CheckDay, Incident
from weathermcp.history import writer
from weathermcp.history.entries import Entry
from weathermcp.simulation.host import Response
from weathermcp.storage import threads
from weathermcp.upstream.services import SERVICES


@pytest.fixture
def health(http):
    return lambda: http.get("/health", headers={"Accept": "application/json"}).json()


def calls_made(upstreams):
    return {name: len(upstreams[name].calls) for name in SERVICES if upstreams[name].calls}


def test_probes_answer_under_any_host_name(http):
    for path in ("/healthz", "/readyz"):
        assert http.get(path, headers={"Host": "10.1.2.3"}).status_code == 200


def test_the_page_never_calls_an_upstream(http, health, upstreams):
    assert "Degraded" in http.get("/health").text
    assert health()["checks"]["nws"]["status"] == "unknown"
    assert calls_made(upstreams) == {}


def test_real_traffic_saves_a_probe_and_a_healthy_service_is_rarely_probed(mcp, upstreams, health):
    mcp.answer("get_weather", city="London")
    tasks.check_health()
    tasks.check_health()
    assert calls_made(upstreams) == dict.fromkeys(SERVICES.keys() - {"openai", "photon"}, 1)
    assert {check["status"] for check in health()["checks"].values()} == {"ok"}


def test_an_outage_opens_and_closes_an_incident_and_sends_each_change_once(
    upstreams, settings, health
):
    hook = upstreams["openai"]
    hook.handler, settings.HEALTH_WEBHOOK_URL = (
        lambda call: Response({}),
        f"{upstreams.url}/openai/hook",
    )
    upstreams["nws"].fault = "error"
    tasks.check_health()
    tasks.check_health()
    assert (health()["status"], health()["checks"]["nws"]["status"]) == ("degraded", "down")
    upstreams["nws"].fault = None
    tasks.check_health()

    report = health()
    assert (report["status"], report["checks"]["nws"]["uptime_percent"]) == ("ok", 33.333)
    assert [(each["check"], bool(each["ended_at"])) for each in report["incidents"]] == [
        ("nws", True)
    ]
    changes = [json.loads(call.body) for call in hook.calls]
    assert [(each["check"], each["status"]) for each in changes] == [("nws", "down"), ("nws", "ok")]
    assert upstreams.url not in json.dumps(report)


def test_a_recovery_does_not_overtake_the_failure_that_it_ends(upstreams, settings, monkeypatch):
    """The watchdog tells that the worker has stopped, and the worker that it is back."""
    told, is_on_its_way, may_arrive = [], threading.Event(), threading.Event()

    def be_slow_to_take_bad_news(call):
        status = json.loads(call.body)["status"]
        if status == "degraded":
            is_on_its_way.set()
            may_arrive.wait(30)
        told.append(status)
        return Response({})

    monkeypatch.setattr(recording, "WEBHOOK_SECONDS", 30)  # Time enough on a busy machine.
    upstreams["openai"].handler = be_slow_to_take_bad_news
    settings.HEALTH_WEBHOOK_URL = f"{upstreams.url}/openai/hook"
    with threads.Pool() as pool:
        watchdog = pool.submit(recording.record, checks.background())
        assert is_on_its_way.wait(30)
        tasks.check_health()
        may_arrive.set()
        watchdog.result()
    tasks.check_health()
    assert told == ["degraded", "ok"]
    assert Incident.objects.get().ended_at


def test_a_failing_webhook_loses_no_result(upstreams, settings):
    settings.HEALTH_WEBHOOK_URL = f"{upstreams.url}/nws/hook"
    upstreams["nws"].fault = "drop"
    tasks.check_health()
    assert Incident.objects.get().name == "nws"


def test_availability_counts_our_failures_but_not_the_callers(mcp, upstreams, health):
    for _ in range(2):
        mcp.answer("get_weather", city="London")
    mcp.refusal("get_weather", city="Qqqqzz")
    upstreams["nws"].fault = "html"
    mcp.refusal("get_alerts", city="Miami")
    metrics = health()["metrics"]
    assert (metrics["availability_percent"], metrics["requests_last_hour"]) == (75, 4)


def test_percentiles_are_interpolated_in_their_buckets(health):
    durations = [3] * 90 + [70] * 8 + [20_000] * 2
    writer.write([Entry(duration_ms=each, is_metered=True) for each in durations], 5)
    metrics = health()["metrics"]
    assert metrics["p50_ms"] == pytest.approx(2 + 3 * 50 / 90, abs=0.001)
    assert metrics["p95_ms"] == 50 + 50 * 5 / 8
    assert metrics["p99_ms"] == 12_500


def test_metrics_need_their_scope_and_count_every_call(http, mcp, make_key):
    assert http.get("/metrics").status_code == 401
    assert http.get("/metrics", headers={"X-API-Key": mcp.key}).status_code == 403
    for city in ("London", "London", ""):
        mcp.call("get_weather", city=city)
    Client(http, "wrong").rpc("ping")
    text = http.get("/metrics", headers={"X-API-Key": make_key(scopes=["metrics"])}).text
    samples = {
        (sample.name.removeprefix("weathermcp_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        ("requests_total", "ok"): 2,
        ("requests_total", "unauthorized"): 1,
        ("tool_calls_total", "get_weather"): 3,
        ("cache_results_total", "hit"): 1,
        ("call_duration_seconds_count",): 3,
        ("check_up", "background"): 0,
        ("quota_limit", "day", "open-meteo"): 10_000,
    }
    assert {name: samples[name] for name in expected} == expected


def test_old_checks_are_pruned_but_not_an_ongoing_incident(clock):
    tasks.check_health()
    Incident.objects.create(name="over", started_at=timezone.now(), ended_at=timezone.now())
    Incident.objects.create(name="ongoing", started_at=timezone.now())
    clock((timezone.now() + timedelta(days=92)).isoformat())
    tasks.prune_checks()
    assert (CheckDay.objects.count(), Incident.objects.get().name) == (0, "ongoing")
