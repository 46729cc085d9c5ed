"""Health checks, incidents, the status page and the metrics."""

import json
import threading
import time
from datetime import timedelta

import pytest
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from tests.harness.client import Client
from tests.harness.programs import wait_until
from weathermcp.health import checks, incidents, monitor, notices, report, tasks
from weathermcp.health.models import CheckDay, Incident
from weathermcp.history import recording
from weathermcp.history.entries import Entry
from weathermcp.simulation import Response
from weathermcp.storage import availability, counters, threads
from weathermcp.upstream import budget, service_status
from weathermcp.upstream.errors import Outage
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
    not_in_use = {"openai", "photon", "ecb", "football_data", "news_feeds", "cap", "jma"}
    assert calls_made(upstreams) == dict.fromkeys(SERVICES.keys() - not_in_use, 1)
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

    monkeypatch.setattr(notices, "WEBHOOK_TIMEOUT_SECONDS", 30)  # Time enough on a busy machine.
    upstreams["openai"].handler = be_slow_to_take_bad_news
    settings.HEALTH_WEBHOOK_URL = f"{upstreams.url}/openai/hook"
    with threads.Pool() as pool:
        watchdog = pool.submit(monitor.record_result, checks.background())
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


def test_one_unanswered_call_among_very_many_is_not_rounded_away(http, health):
    unanswered = Entry(is_metered=True, outcome="tool_error", unanswered=True)
    recording.write([Entry(is_metered=True, times=300_000), unanswered], 5)
    assert health()["metrics"]["availability_percent"] == 99.999
    assert "30 days</span><strong>99.99%" in http.get("/health").text


def test_percentiles_are_the_durations_of_real_calls(health):
    durations = [3] * 90 + [70] * 8 + [20_000] * 2
    recording.write([Entry(duration_ms=each, is_metered=True) for each in durations], 5)
    metrics = health()["metrics"]
    assert [metrics[f"p{rank}_ms"] for rank in (50, 95, 99)] == [3, 70, 20_000]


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


def test_a_short_outage_that_calls_see_is_an_incident_and_is_announced_later(
    mcp, upstreams, settings, clock, health, operator
):
    hook = upstreams["openai"]
    hook.handler, settings.HEALTH_WEBHOOK_URL = lambda call: Response({}), f"{upstreams.url}/openai"
    for second, fault, city in ((3, "html", "Miami"), (9, "html", "Boston"), (20, None, "Miami")):
        clock(f"2026-12-25T10:00:{second:02}Z")
        upstreams["nws"].fault = fault
        mcp.call("get_alerts", city=city)
        assert [each["ended_at"] is None for each in health()["incidents"]] == [bool(fault)]
    incident = Incident.objects.get()
    assert 3 <= incident.started_at.second < 9
    assert incident.ended_at.second >= 20
    assert f"{incident.ended_at:%H:%M:%S}" in operator.get("/admin/health/incident/").text
    assert not hook.calls
    tasks.check_health()
    tasks.check_health()
    assert [json.loads(call.body)["status"] for call in hook.calls] == ["down", "ok"]
    assert health()["checks"]["nws"]["uptime_percent"] == 66.667


def test_a_plain_429_shows_and_so_does_what_callers_get(mcp, upstreams, http, health):
    tasks.check_health()
    limited = Response({}, 429, {"Retry-After": "60"})
    upstreams["open_meteo_forecast"].handler = lambda call: limited
    mcp.answer("get_weather", city="London")
    assert health()["effects"] == ["Only MET Norway is giving forecasts."]
    assert health()["incidents"][0]["detail"] == "it is limiting our rate"
    assert "still answering" in http.get("/health").text

    upstreams["met_norway"].fault = "html"
    mcp.refusal("get_weather", city="Rome")
    page = http.get("/health").text
    assert "Some calls are failing" in page
    assert "Calls for forecasts fail" in page
    recent = {"calls": 2, "unanswered": 1, "stale": 0, "from_a_fallback": 1}
    assert health()["last_five_minutes"] == recent


def test_a_budget_that_is_spent_for_the_day_shows(mcp, health, clock):
    clock("2026-12-25T10:00Z")
    counters.add({counters.window("quota:open-meteo", "day", time.time()): 9999})
    mcp.answer("get_weather", city="10,10")
    check = health()["checks"]["open_meteo_forecast"]
    assert (check["status"], check["detail"]) == (
        "down",
        "our budget of calls for this day is spent",
    )


def test_each_processs_view_of_a_database_outage_makes_one_incident():
    for began, ended in ((100, 110), (99, 108), (105, 112), (200, 201)):
        availability.past_outages.append(availability.PastOutage("it is locked", began, ended))
    wait_until(lambda: incidents.store_past_outages() or not availability.past_outages)
    spans = Incident.objects.values_list("started_at", "ended_at")
    assert [tuple(at.timestamp() for at in span) for span in spans] == [(200, 201), (99, 112)]


def test_a_quota_that_one_service_says_is_spent_shows_for_all_that_share_it(mcp, upstreams, health):
    spent = Response({"reason": "Daily API request limit exceeded."}, 429)
    upstreams["open_meteo_forecast"].handler = lambda call: spent
    mcp.answer("get_weather", city="10,10")
    mcp.refusal("get_air_quality", city="10,10")
    assert "Calls for air quality fail, unless something is stored." in health()["effects"]


def test_the_page_does_not_say_that_all_works_while_calls_go_unanswered(mcp, http, clock):
    clock("2026-12-25T10:00Z")
    tasks.check_health()
    assert "Everything is working" in http.get("/health").text
    counters.add({counters.window("quota:open-meteo", "day", time.time()): 8500})
    mcp.refusal("get_climate", city="10,10")
    assert "Some recent calls went unanswered" in http.get("/health").text


OUR_BUDGET = "An upstream could not be asked: this service's own budget or queue had no room."
AN_UPSTREAM = "An upstream failed in part or was slow, or this service had no room to ask it."


@pytest.mark.parametrize("detail", ["full", "none"])
def test_a_refusal_by_our_budget_is_explained_even_if_no_error_is_kept(mcp, settings, detail):
    settings.HISTORY_DETAIL = detail
    counters.add({counters.window("quota:open-meteo", "day", time.time()): 8500})
    mcp.refusal("get_climate", city="10,10")
    assert report.unexplained_failures() == [OUR_BUDGET]


def test_a_warning_feed_that_our_queue_refuses_is_not_put_down_to_its_upstream(mcp, monkeypatch):
    monkeypatch.setattr(budget.waiting_calls, "acquire", lambda *_, **__: False)
    assert "too many callers" in mcp.refusal("get_alerts", city="48.85,2.35")
    assert report.unexplained_failures() == [OUR_BUDGET]


@pytest.mark.parametrize(
    ("tool", "limits"), [("compare_weather", {}), ("check_weather_limits", {"max_wind_gusts": 30})]
)
def test_places_that_our_queue_all_refuses_are_put_down_to_it(mcp, monkeypatch, tool, limits):
    monkeypatch.setattr(budget.waiting_calls, "acquire", lambda *_, **__: False)
    mcp.refusal(tool, cities=["10,10", "20,20"], **limits)
    assert report.unexplained_failures() == [OUR_BUDGET]


def test_an_open_breaker_is_not_put_down_to_our_budget(mcp):
    for _ in range(service_status.FAILURES_TO_OPEN):
        service_status.observe(SERVICES["open_meteo_marine"], Outage("it is down"), 0)
    assert "it has been failing" in mcp.refusal("get_marine", city="10,10")
    assert report.unexplained_failures() == [AN_UPSTREAM]


def test_a_server_error_may_be_ours_or_an_upstreams():
    assert recording.write([Entry(outcome="server_error", unanswered=True)], 5)
    assert report.unexplained_failures() == [
        "There was a server error, in this service or at an upstream such as OpenAI."
    ]
