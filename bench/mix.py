"""This code beside the latest release: the mix, its memory, and the other kinds of load.

Both run with their defaults on an empty database, and get the same questions with a new key.
"""

import os
import statistics
import subprocess
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import NamedTuple

import psutil
from django.conf import settings
from django.db.models import Avg
from django.db.models.functions import Length

from bench import contest, load, questions, rig
from tests.harness.client import MODERN
from tests.harness.processes import Server, environment
from tests.releases.pinned import RELEASES
from weathermcp.datasets.models import StoredData
from weathermcp.history.models import Record

PLACES, MANY_PLACES = 1500, 20_000
QUESTIONS = 60_000  # More than any server gets through in its turns.
ROUNDS = 20
CALLS_A_ROUND = int(os.environ.get("CALLS", 200_000)) // ROUNDS
RELEASE_QUESTIONS = 4000  # More than the release gets through in one round.
CROWD, CROWDS = 200, 5
NO_SLOWER = 0.9
IDLE_SECONDS = 65  # Long enough to hold a health check.


class Entrant(NamedTuple):
    server: Server
    key: str

    def mix(self, cities, count, seed=1):
        return self.server.port, list(questions.mix(self.key, cities, count, seed))

    def same_question(self, cities):
        return self.server.port, load.weather_requests(self.key, cities, MODERN)


def run(upstreams):
    """The mix over 1,500 places, beside the release and the SDK's constant answers."""
    with ours_and_the_release(upstreams) as (ours, release):
        cities = store_in_each([ours, release], rig.cities(PLACES))
        with contest.bare_server("sdk", ours.server.client(ours.key), cities[:50]) as sdk:
            records = Record.objects.count()
            runs = contest.take_turns(
                {
                    "weathermcp": ours.mix(cities, QUESTIONS),
                    "release": release.mix(cities, QUESTIONS),
                    "sdk": (sdk, load.weather_requests(ours.key, cities[:50], MODERN)),
                }
            )
    for other, target in (("release", 1.6), ("sdk", None)):
        ratios = contest.ratios(runs["weathermcp"], runs[other])
        label = f"The mix over {PLACES:,} places, against {other}"
        rig.report(label, ratios, "times", 2, at_least=target)
    rig.require_a_record_for_each(sum(len(each.latencies) for each in runs["weathermcp"]), records)


def run_memory(upstreams):
    """The mix over 20,000 places for `CALLS` calls. The release has a short turn in each round."""
    with ours_and_the_release(upstreams) as (ours, release):
        (worker,) = ours.server.web_workers()
        cities = store_in_each([ours, release], rig.cities(MANY_PLACES))
        forecasts = StoredData.objects.filter(dataset="forecast")
        stored = forecasts.aggregate(size=Avg(Length("data")))["size"]
        print(f"{forecasts.count():,} forecasts, of {stored:,.0f} bytes on average", flush=True)

        records, rates, their_rates, sizes = Record.objects.count(), [], [], []
        for seed in range(ROUNDS):
            done = load.once(*ours.mix(cities, CALLS_A_ROUND, seed), contest.CONNECTIONS)
            theirs = load.for_a_while(
                *release.mix(cities, RELEASE_QUESTIONS, seed), contest.CONNECTIONS, contest.SECONDS
            )
            assert not done.errors + theirs.errors, (done.failed + theirs.failed)[0]
            rates.append(done.rate)
            their_rates.append(theirs.rate)
            sizes.append(rig.resident_mb(worker))
        rig.require_a_record_for_each(ROUNDS * CALLS_A_ROUND, records)
        # The mix has only names. Coordinates load the map of time zones, which then stays.
        ours.server.client(ours.key).answer("get_weather", latitude=46.56, longitude=7.96)
        with_the_map = rig.resident_mb(worker)

    rig.report("weathermcp", rates, "calls/s")
    rig.report("release", their_rates, "calls/s")
    ratios = [rate / theirs for rate, theirs in zip(rates, their_rates, strict=True)]
    label = f"The mix over {MANY_PLACES:,} places, against release"
    rig.report(label, ratios, "times", 2, at_least=2)
    drift = statistics.median(ratios[-5:]) / statistics.median(ratios[:5])
    rig.report("  that in the last quarter, against the first", [drift], "times", 2, at_least=0.9)
    rig.report("A web process's memory", sizes, "MB")
    rig.report("  at its largest", [max(sizes)], "MB", under=250)
    growth = 100 * (sizes[-1] / sizes[1] - 1)
    rig.report("  growth from the second round to the last", [growth], "%", 1, under=5)
    rig.report("  with the map of time zones too", [with_the_map], "MB", under=250)


def run_release(upstreams):
    """Whether a change has slowed crowds, the same question, or one caller alone."""
    cities = rig.cities(CROWD * (1 + CROWDS))

    def crowd_p95(entrant, number):
        requests = load.weather_requests(entrant.key, cities[number * CROWD :][:CROWD])
        return timed(entrant.server.port, requests, CROWD).percentile_ms(95)

    def alone_p50(entrant, _):
        return timed(*entrant.same_question(cities[:50] * 10), 1).percentile_ms(50)

    with ours_and_the_release(upstreams) as (ours, release):
        entrants = {"weathermcp": ours, "release": release}
        slow = (upstreams["open_meteo_forecast"], upstreams["open_meteo_geocoding"])
        for service in slow:
            service.delay = 1
        compare_times(f"{CROWD} new cities at once, p95", entrants, crowd_p95, CROWDS)
        for service in slow:
            service.delay = 0
        runs = contest.take_turns(
            {name: each.same_question(cities[:50]) for name, each in entrants.items()}
        )
        require_no_slower("The same question", contest.ratios(runs["weathermcp"], runs["release"]))
        compare_times("One caller, p50", entrants, alone_p50, contest.ROUNDS)


def run_idle(upstreams):
    with closing(Server()) as server:
        server.ready().pid_of("worker")
        supervisor = psutil.Process(server.process.pid)
        pids = [each.pid for each in (supervisor, *supervisor.children(recursive=True))]
        time.sleep(10)
        before = sum(map(rig.cpu_seconds, pids))
        time.sleep(IDLE_SECONDS)
        share = (sum(map(rig.cpu_seconds, pids)) - before) / IDLE_SECONDS
        rig.report("Idle, all processes together", [100 * share], "% of a core", 2, under=2)


@contextmanager
def ours_and_the_release(upstreams):
    questions.use_rough_weather(upstreams)
    program = RELEASES[-1].program
    with tempfile.TemporaryDirectory() as home:
        database = settings.POSTGRES.create_database(f"bench_{uuid.uuid4().hex}")
        its_own = questions.SETTINGS | {"WEATHERMCP_HOME": home, "DATABASE_URL": database}
        with rig.web(**questions.SETTINGS) as ours, rig.web(program=program, **its_own) as release:
            limits = ["--per-minute", str(10**6), "--per-day", str(10**8)]  # As in `rig.new_key`.
            printed = subprocess.check_output(
                [*program, "keys", "create", "bench", *limits],
                env=environment(**its_own),
                stderr=subprocess.DEVNULL,
                text=True,
            )
            yield Entrant(ours, rig.new_key()), Entrant(release, printed.split()[-1])


def store_in_each(entrants, cities):
    """Store the forecasts in all the servers at once, and return the cities that all have."""
    with ThreadPoolExecutor() as pool:
        stored = pool.map(lambda each: set(questions.store_forecasts(*each, cities)), entrants)
    in_all = set.intersection(*stored)
    return [city for city in cities if city in in_all]


def compare_times(label, entrants, milliseconds, rounds):
    """The entrants take turns at `milliseconds(entrant, round)`. The first round is a warm-up."""
    times = [
        {name: milliseconds(entrant, number) for name, entrant in entrants.items()}
        for number in range(1 + rounds)
    ][1:]
    for name in entrants:
        print(f"{name}: {statistics.median(each[name] for each in times):.1f} ms")
    require_no_slower(label, [each["release"] / each["weathermcp"] for each in times])


def timed(port, requests, connections):
    done = load.once(port, requests, connections)
    assert not done.errors, done.failed[0]  # A refusal is quick, and would flatter the figure.
    return done


def require_no_slower(label, ratios):
    rig.report(f"{label}, against release", ratios, "times", 2, at_least=NO_SLOWER)
