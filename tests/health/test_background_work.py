"""Real worker and beat processes: refreshes, health checks, and what their failure shows."""

import json
import os
import re
import shlex
import signal
import threading
from datetime import timedelta
from pathlib import Path

import psutil
import pytest
from celery import Celery
from django.db import connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from filelock import lock_descriptor
from kombu import Connection

from tests.harness.forecasts import pin_every_place
from tests.harness.processes import ROOT
from tests.harness.programs import wait_until
from weathermcp.datasets.models import StoredData
from weathermcp.health import checks
from weathermcp.health.models import Incident
from weathermcp.history.models import Record
from weathermcp.simulation import Response
from weathermcp.storage.models import Lease
from weathermcp.upstream.services import SERVICES

pytestmark = pytest.mark.drill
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


def stop_between_writes(pid):
    """Suspend a process, unless it is first in SQLite's queue, where it would block the rest."""
    with transaction.atomic():  # So that it does not have the write lock itself.
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: psutil.Process(pid).status() == psutil.STATUS_STOPPED)
    with Path(f"{connection.settings_dict['NAME']}-next.lock").open("rb") as queue:
        if lock_descriptor(queue.fileno(), blocking=False):
            return True
    os.kill(pid, signal.SIGCONT)
    return False


def see_a_refresh_and_an_outage(server, key, upstreams):
    client = server.client(key)
    client.answer("get_weather", city="London")
    pin_every_place()
    forecasts = StoredData.objects.filter(dataset="forecast")
    wait_until(forecasts.filter(fetched_at__gt=forecasts.get().fetched_at).exists, 60)
    client.answer("get_weather", city="London")
    assert Record.objects.latest("time").cache == "hit"

    wait_for_status(server, "ok")
    upstreams["open_meteo_forecast"].fault = "error"
    wait_for_status(server, "down", "open_meteo_forecast")
    wait_until(Incident.objects.filter(name="open_meteo_forecast", ended_at=None).exists)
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

    def changes():
        return [json.loads(call.body) for call in list(hook.calls)]

    def announced(check):
        return [change["status"] for change in changes() if change["check"] == check]

    wait_until(lambda: announced("open_meteo_forecast")[-1:] == ["ok"])
    assert announced("open_meteo_forecast") == ["down", "ok"]
    # A worker that is stopped before it has noted the webhook's answer rightly sends it again.
    wait_until(Incident.objects.filter(name="open_meteo_forecast", end_is_announced=True).exists)

    # On a busy machine the worker can start late, and that is an incident of its own.
    wait_until(lambda: len(announced("background")) % 2 == 0)
    earlier = announced("background").count("ok")
    worker = server.pid_of("worker")
    wait_until(lambda: stop_between_writes(worker), 60)
    try:
        wait_for_status(server, "degraded", "background")
        wait_until(Incident.objects.filter(name="background", ended_at=None).exists)
        assert client.answer("get_weather", city="Oslo")["source"]["stale"] is False
    finally:
        os.kill(worker, signal.SIGCONT)
    wait_until(lambda: announced("background").count("ok") > earlier)
    assert server.stop() == 0
    told = announced("background")
    assert (set(told[::2]), set(told[1::2])) == ({"degraded"}, {"ok"}), told
    assert announced("open_meteo_forecast") == ["down", "ok"]
    assert {change["check"] for change in changes()} == {"open_meteo_forecast", "background"}
    after_the_start = server.log.partition("Serving at")[2].splitlines()[1:]
    assert {line[0] for line in after_the_start} == {"{"}, server.log


@pytest.mark.once
def test_a_worker_and_beat_apart_need_no_redis_and_load_no_pages(serve):
    worker = serve("--only", "worker", PYTHONPROFILEIMPORTTIME=1, **BRISK)
    serve("--only", "beat", **BRISK)
    wait_until(lambda: checks.background().status == "ok", 60)
    imported = set(re.findall(r"\| +([\w.]+)$", worker.log, re.MULTILINE))
    assert "celery.worker" in imported
    assert not imported & {"weathermcp.console.admin", "weathermcp.gateway.endpoint", "ninja"}


def test_on_redis_with_the_compose_files_commands_and_a_restart_of_redis(
    serve, make_key, upstreams, redis
):
    env = {"CELERY_BROKER_URL": redis.url, "FORECAST_FRESH_SECONDS": 5, **BRISK}
    servers = {role: serve(*flags, **env) for role, flags in compose_commands().items()}
    assert list(servers) == ["web", "worker", "beat"]
    web = servers["web"].ready()
    client = see_a_refresh_and_an_outage(web, make_key(), upstreams)

    def answers_and_has_noticed():
        has_noticed = web.health()["checks"]["background"]["status"] == "degraded"
        client.answer("get_weather", city="Oslo")
        return has_noticed

    redis.stop()
    wait_until(answers_and_has_noticed, 60)
    redis.start()
    wait_for_status(web, "ok")


def send_refresh_tick(broker):
    with Connection(broker) as connection:
        Celery(set_as_current=False).send_task(
            "tools.weather.tasks.refresh_forecasts", connection=connection, ignore_result=True
        )


def refreshed_by(worker):
    """The number of places in each of its runs that refreshed any."""
    return [event["places"] for event in worker.events("forecasts refreshed")]


def hold_calls_until_two_overlap(upstreams, service):
    """Returns an event that is set once two calls have been in flight together."""
    respond = import_string(SERVICES[service].simulator)
    overlap, first_place = threading.Event(), threading.Lock()

    def hold(call):
        if first_place.acquire(blocking=False):
            overlap.wait(30)
            first_place.release()
        else:
            overlap.set()
        return respond(call)

    upstreams[service].handler = hold
    return overlap


def test_two_workers_refresh_no_place_twice_and_one_killed_in_mid_refresh_loses_nothing(
    mcp, serve, upstreams, redis
):
    forecasts = upstreams["open_meteo_forecast"]
    for number in range(20):
        mcp.answer("get_weather", latitude=number, longitude=0)
    pin_every_place()

    def expire_all():
        forecasts.calls.clear()
        StoredData.objects.update(fetched_at=timezone.now() - timedelta(hours=1))
        return StoredData.objects.filter(fetched_at__lt=timezone.now() - timedelta(minutes=30))

    def asked():
        return [
            each
            for call in list(forecasts.calls)
            if "current" in call.query
            for each in call.query["latitude"].split(",")
        ]

    # From one queue, the same worker may take every tick, so each has a queue of its own.
    brokers = [f"redis://127.0.0.1:{redis.port}/{number}" for number in range(2)]
    # On the free tier, a refresh would wait until no other call is in flight.
    env = {"REFRESH_INTERVAL_SECONDS": 1, "OPEN_METEO_API_KEY": "made-up-paid-key"}
    workers = [serve("--only", "worker", CELERY_BROKER_URL=url, **env) for url in brokers]

    # Each refreshes alone first, which shows that it has finished starting.
    for worker, broker in zip(workers, brokers, strict=True):
        expire_all()
        send_refresh_tick(broker)
        wait_until(lambda worker=worker: refreshed_by(worker) == [20], 90)

    overlap = hold_calls_until_two_overlap(upstreams, "open_meteo_forecast")
    expire_all()
    send_refresh_tick(brokers[0])
    wait_until(asked)
    send_refresh_tick(brokers[1])
    wait_until(lambda: all(len(refreshed_by(worker)) == 2 for worker in workers))
    assert overlap.is_set()
    assert sorted(map(int, asked())) == list(range(20))
    assert [refreshed_by(worker) for worker in workers] == [[20, 10], [20, 10]]

    forecasts.delay, expired = 1.5, expire_all()  # Longer than the interval, so that runs race.
    for broker in brokers:
        serve("--only", "beat", CELERY_BROKER_URL=broker, **env)
    wait_until(lambda: not expired.exists(), 60)
    assert sorted(map(int, asked())) == list(range(20))

    expired = expire_all()
    wait_until(asked)
    for worker in workers:
        os.kill(worker.pid_of("worker"), signal.SIGKILL)
    assert StoredData.objects.count() == 20
    assert Lease.objects.filter(name__startswith="forecast:").exists()
    # `serve` starts new workers, and the leases expire.
    wait_until(lambda: not expired.exists(), 60)
