"""Ten minutes of steady load on two web nodes behind nginx, while one thing after another fails."""

import itertools
import os
import random
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
from django.db import connection

from bench import questions, rig
from tests.harness import outages
from tests.harness.client import Client
from tests.harness.nginx import BEHIND_IT, Nginx
from tests.harness.processes import Server
from tests.harness.programs import Redis, wait_until
from weathermcp.history import usage
from weathermcp.history.models import Record

SECONDS = int(os.environ.get("DRILL_SECONDS", "600"))
CALLS_A_SECOND = 40
KEYS = 4
KNOWN_PLACES = 100
NEW_PLACE_SHARE = 0.005  # The free tier's quota allows little more.


class Outcome(NamedTuple):
    during: str
    seconds: float
    request_id: str
    failure: str


class Deployment(ExitStack):
    """Each node has a data folder of its own, as it would on a machine of its own."""

    def __enter__(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.redis = self.enter_context(closing(Redis()))
        self.nodes = [self.start("web", name).ready() for name in "ab"]
        self.worker, _ = (self.start(only, only) for only in ("worker", "beat"))
        ports = [node.port for node in self.nodes]
        self.nginx = self.enter_context(closing(Nginx(self.folder, *ports)))
        return self

    def start(self, only, name, port=None):
        settings = BEHIND_IT | {
            "WEATHERMCP_HOME": self.folder / name,
            "CELERY_BROKER_URL": self.redis.url,
            "DATABASE_OUTAGE_SECONDS": 300,
            "HEALTH_INTERVAL_SECONDS": 5,
        }
        return self.enter_context(closing(Server("--only", only, port=port, **settings)))

    @contextmanager
    def redis_killed(self):
        self.redis.kill()
        yield
        self.redis.start()

    @contextmanager
    def worker_killed(self):
        os.kill(self.worker.pid_of("worker"), signal.SIGKILL)  # `serve` starts another.
        yield

    @contextmanager
    def node_killed(self):
        self.nodes[0].kill()
        yield
        self.nodes[0] = self.start("web", "a", self.nodes[0].port).ready()  # As systemd would.

    @contextmanager
    def node_restarted(self):
        self.nodes[1].stop()
        self.nodes[1] = self.start("web", "b", self.nodes[1].port).ready()
        yield


@contextmanager
def open_meteo_failing(upstreams):
    failing = [upstreams[f"open_meteo_{name}"] for name in ("forecast", "geocoding")]
    for service in failing:
        service.fault = "error"
    yield
    for service in failing:
        service.fault = None


def run(upstreams):
    questions.use_rough_weather(upstreams)
    keys, cities = [rig.new_key() for _ in range(KEYS)], rig.cities(KNOWN_PLACES + 1000)
    known, new = cities[:KNOWN_PLACES], iter(cities[KNOWN_PLACES:])
    with Deployment() as deployment, deployment.nginx.client() as http:
        clients = [Client(http, key) for key in keys]
        for node, (number, city) in itertools.product(deployment.nodes, enumerate(known)):
            node.client(keys[number % KEYS]).result("get_weather", city=city)
        faults = {
            "PostgreSQL killed": outages.killed,
            "PostgreSQL hung": outages.hung,
            "PostgreSQL read-only": outages.read_only,
            "Redis killed": deployment.redis_killed,
            "the worker killed": deployment.worker_killed,
            "Open-Meteo failing": lambda: open_meteo_failing(upstreams),
            "one web node killed": deployment.node_killed,
            "the other restarted": deployment.node_restarted,
        }
        outcomes = under_load(faults, lambda: a_call(random.choice(clients), known, new))
        connection.close()
        healths = [node.health for node in deployment.nodes]
        wait_until(lambda: all(health()["status"] == "ok" for health in healths), 60)
        wait_until(lambda: not any(health()["spool"]["records"] for health in healths), 60)
    print("Health was ok again on both nodes, and their spools were empty.")
    report(outcomes)


def a_call(client, known, new):
    """Drawn on the scheduler's thread, and made on another."""
    city = next(new) if random.random() < NEW_PLACE_SHARE else random.choice(known)
    tool, arguments = random.choice(
        [
            *[("get_weather", {"city": city})] * 3,
            ("get_forecast", {"city": city, "days": random.randint(1, 7)}),
            ("get_forecast", {"city": city, "start": "tomorrow", "time_of_day": "morning"}),
            ("find_weather_window", {"city": city, "max_precipitation": 0}),
            ("compare_weather", {"cities": [city, *random.sample(known, 2)], "start": "tomorrow"}),
            ("get_sun_and_moon", {"city": city}),
        ]
    )
    return lambda: client.call(tool, **arguments)


def under_load(faults, draw):
    """Calls start on time however slow the earlier ones are, and none is sent twice."""
    during, calls, started = "nothing", [], time.monotonic()
    each_fault, stopping = SECONDS / len(faults), threading.Event()

    def make(call, during):
        sent = time.monotonic()
        try:
            reply = call()
        except httpx.TransportError as error:
            return Outcome(during, time.monotonic() - sent, "", type(error).__name__)
        failure = "" if reply.status_code == 200 else f"status {reply.status_code}"
        if not failure and reply.json().get("result", {"isError": True})["isError"]:
            failure = reply.text[:200]
        return Outcome(during, time.monotonic() - sent, reply.headers.get("X-Request-ID"), failure)

    def schedule():
        for number in range(SECONDS * CALLS_A_SECOND):
            if stopping.wait(max(0, started + number / CALLS_A_SECOND - time.monotonic())):
                return
            calls.append(pool.submit(make, draw(), during))

    with ThreadPoolExecutor(15 * CALLS_A_SECOND) as pool:
        scheduling = pool.submit(schedule)
        try:
            for number, (name, fault) in enumerate(faults.items()):
                time.sleep(max(0, started + (number + 0.1) * each_fault - time.monotonic()))
                during = name
                with fault():
                    time.sleep(max(0, started + (number + 0.7) * each_fault - time.monotonic()))
            scheduling.result()
        finally:
            stopping.set()
    return [call.result() for call in calls]


def report(outcomes):
    for during, group in itertools.groupby(outcomes, lambda outcome: outcome.during):
        calls = list(group)
        failures = Counter(call.failure for call in calls if call.failure)
        slowest = max(call.seconds for call in calls)
        print(
            f"  {during}: {len(calls):,} calls, the slowest {slowest:.1f} s", dict(failures) or ""
        )
    answered = {each.request_id for each in outcomes if not each.failure}
    share = 100 * len(answered) / len(outcomes)
    rig.report(f"Of {len(outcomes):,} calls, those answered", [share], "%", 3, at_least=99.9)
    rig.report("The slowest", [max(each.seconds for each in outcomes)], "s", 1, under=15)
    records = Counter(Record.objects.filter(outcome="ok").values_list("request_id", flat=True))
    wrong = sum(records[request_id] != 1 for request_id in answered)
    rig.report("Answered calls without exactly one record", [wrong], under=1)
    counted = sum(row.calls for row in usage.ranking(usage.all_time(), "outcome"))
    rig.report(
        "Records that the totals lack or repeat", [abs(counted - Record.objects.count())], under=1
    )
