"""The mix over 20,000 places for 200,000 calls, and the CPU that an idle service takes."""

import statistics
import time
from contextlib import closing

import psutil
from django.db.models import Avg
from django.db.models.functions import Length

from bench import contest, load, questions, rig
from tests.harness.client import MODERN
from tests.harness.processes import Server
from weathermcp.datasets.models import StoredData
from weathermcp.history.models import Record

PLACES = 20_000
ROUNDS, CALLS_A_ROUND = 20, 10_000
IDLE_SECONDS = 65  # Long enough to hold a health check.


def run(upstreams):
    many_places(upstreams)
    idle()


def many_places(upstreams):
    questions.use_rough_weather(upstreams)
    key, cities = rig.new_key(), rig.cities(PLACES)
    with (
        rig.web(**questions.SETTINGS) as server,
        contest.bare_server("sdk", server.client(key), cities[:50]) as sdk,
    ):
        (worker,) = server.web_workers()
        # Coordinates load the map of time zones, which then stays.
        server.client(key).answer("get_weather", latitude=46.56, longitude=7.96)
        cities = questions.store_forecasts(server, key, cities)
        forecasts = StoredData.objects.filter(dataset="forecast")
        stored = forecasts.aggregate(size=Avg(Length("data")))["size"]
        print(
            f"{forecasts.count():,} forecasts, of {stored:,.0f} bytes on average",
            flush=True,
        )

        records, rates, ratios, sizes = Record.objects.count(), [], [], []
        constant = load.weather_requests(key, cities[:50], MODERN)
        for seed in range(ROUNDS):
            requests = list(questions.mix(key, cities, CALLS_A_ROUND, seed))
            ours = load.once(server.port, requests, contest.CONNECTIONS)
            theirs = load.repeatedly(sdk, constant, contest.CONNECTIONS, contest.SECONDS)
            assert not ours.errors + theirs.errors
            rates.append(ours.rate)
            ratios.append(ours.rate / theirs.rate)
            sizes.append(rig.resident_mb(worker))

    rig.report(f"The mix over {PLACES:,} places", rates, "calls/s")
    rig.report("  against sdk", ratios, "times", 2, at_least=0.4)
    drift = statistics.median(ratios[-5:]) / statistics.median(ratios[:5])
    rig.report("  that in the last quarter, against the first", [drift], "times", 2, at_least=0.9)
    rig.report("A web process's memory", sizes, "MB")
    rig.report("  at its largest", [max(sizes)], "MB", under=200)
    rig.report(
        "  growth from call 20,000 to call 200,000",
        [100 * (sizes[-1] / sizes[1] - 1)],
        "%",
        1,
        under=5,
    )
    rig.require_a_record_for_each(ROUNDS * CALLS_A_ROUND, records)


def idle():
    rig.empty_the_cache()
    with closing(Server()) as server:
        server.ready().pid_of("worker")
        supervisor = psutil.Process(server.process.pid)
        pids = [each.pid for each in (supervisor, *supervisor.children(recursive=True))]
        time.sleep(10)
        before = sum(map(rig.cpu_seconds, pids))
        time.sleep(IDLE_SECONDS)
        share = (sum(map(rig.cpu_seconds, pids)) - before) / IDLE_SECONDS
        rig.report("Idle, all processes together", [100 * share], "% of a core", 2, under=2)
