"""Real worker and beat processes."""

import json
import os
import re
import shlex
import signal
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.harness.processes import ROOT
from tests.harness.programs import wait_until
from tools.weather.models import Report
from weathermcp.health.models import Incident
from weathermcp.history.models import Record
from weathermcp.simulation.host import Response
from weathermcp.storage.models import Lease

BRISK = {"HEALTH_INTERVAL_SECONDS": 1, "REFRESH_INTERVAL_SECONDS": 1}


def wait_for_status(server, status, check=None):
    wait_until(
        lambda: (
            (server.health()["checks"][check] if check else server.health())["status"] == status
        ),
        60,
    )


def compose_commands():
    """The flags that deploy/compose.yaml gives to `serve`, by role."""
    found = re.findall(r"command: serve (.*)", (ROOT / "deploy/compose.yaml").read_text())
    flags = [shlex.split(line.replace("0.0.0.0", "127.0.0.1")) for line in found]  # noqa: S104
    return {each[each.index("--only") + 1]: each for each in flags}


def see_a_refresh_and_an_outage(server, key, upstreams):
    client = server.client(key)
    client.answer("get_weather", city="London")
    first = Report.objects.get().fetched_at
    wait_until(Report.objects.filter(fetched_at__gt=first).exists, 60)
    client.answer("get_weather", city="London")
    assert Record.objects.latest("time").cache == "hit"

    wait_for_status(server, "ok")
    upstreams["open_meteo_forecast"].fault = "error"
    wait_for_status(server, "down", "open_meteo_forecast")
    wait_until(lambda: "Ongoing" in server.http.get("/health").text)
    assert server.health()["status"] == "degraded"
    upstreams["open_meteo_forecast"].fault = None
    wait_for_status(server, "ok")
    wait_until(lambda: "Ongoing" not in server.http.get("/health").text)
    return client


@pytest.mark.once
def test_on_the_embedded_broker(serve, make_key, upstreams):
    hook = upstreams["openai"]
    hook.handler = lambda call: Response({})
    server = serve(
        FORECAST_FRESH_SECONDS=5, HEALTH_WEBHOOK_URL=f"{upstreams.url}/openai/hook", **BRISK
    ).ready()
    client = see_a_refresh_and_an_outage(server, make_key(), upstreams)
    assert all(event["request_id"] for event in server.events("forecasts refreshed"))

    def announced(check):
        changes = (json.loads(call.body) for call in list(hook.calls))
        return [change["status"] for change in changes if change["check"] == check]

    wait_until(lambda: announced("open_meteo_forecast")[-1:] == ["ok"])
    assert announced("open_meteo_forecast") == ["down", "ok"]

    # On a busy machine the worker can start late, and that is an incident of its own.
    wait_until(lambda: len(announced("background")) % 2 == 0)
    hook.calls.clear()
    beat = server.pid_of("beat")
    os.kill(beat, signal.SIGSTOP)
    try:
        wait_for_status(server, "degraded", "background")
        wait_until(Incident.objects.filter(name="background", ended_at=None).exists)
        assert client.answer("get_weather", city="Oslo")["source"]["stale"] is False
    finally:
        os.kill(beat, signal.SIGCONT)
    wait_until(lambda: len(announced("background")) >= 2)
    assert announced("background")[:2] == ["degraded", "ok"]
    assert server.stop() == 0
    assert all(line.startswith("{") for line in server.log.splitlines()[2:]), server.log


def test_on_redis_with_the_compose_files_commands_and_a_restart_of_redis(
    serve, make_key, upstreams, redis
):
    env = {"CELERY_BROKER_URL": redis.url, "FORECAST_FRESH_SECONDS": 5, **BRISK}
    servers = {role: serve(*flags, **env) for role, flags in compose_commands().items()}
    assert list(servers) == ["web", "worker", "beat"]
    web = servers["web"].ready()
    client = see_a_refresh_and_an_outage(web, make_key(), upstreams)

    redis.stop()
    while web.health()["checks"]["background"]["status"] == "ok":
        client.answer("get_weather", city="Oslo")
    redis.start()
    wait_for_status(web, "ok")


def test_two_workers_refresh_no_place_twice_and_one_killed_in_mid_refresh_loses_nothing(
    mcp, serve, upstreams, redis
):
    forecasts = upstreams["open_meteo_forecast"]
    for number in range(20):
        mcp.answer("get_weather", latitude=number, longitude=0)

    def expire_all():
        forecasts.calls.clear()
        Report.objects.update(fetched_at=timezone.now() - timedelta(hours=1))
        return Report.objects.filter(fetched_at__lt=timezone.now() - timedelta(minutes=30))

    def asked():
        return [
            each
            for call in list(forecasts.calls)
            if "current" in call.query
            for each in call.query["latitude"].split(",")
        ]

    env = {"CELERY_BROKER_URL": redis.url, "REFRESH_INTERVAL_SECONDS": 1}
    forecasts.delay, expired = 1.5, expire_all()  # Longer than the interval, so that runs overlap.
    workers = [serve("--only", "worker", **env) for _ in range(2)]
    serve("--only", "beat", **env)
    wait_until(lambda: not expired.exists(), 60)
    assert sorted(map(int, asked())) == list(range(20))

    expired = expire_all()
    wait_until(asked)
    for worker in workers:
        os.kill(worker.pid_of("worker"), signal.SIGKILL)
    assert Report.objects.count() == 20
    assert Lease.objects.filter(name__startswith="forecast:").exists()
    wait_until(
        lambda: not expired.exists(), 60
    )  # `serve` starts new workers, and the leases expire.
