"""This code beside the latest release, to show whether a change has made anything slower.

Both are run alike: on a new database, with the key of MCP_API_KEY.
"""

import statistics
import tempfile
import uuid
from contextlib import ExitStack
from pathlib import Path

from django.conf import settings

from bench import contest, load, questions, rig
from tests.harness.client import MODERN
from tests.harness.processes import PROGRAM
from tests.releases.pinned import RELEASES

LEAST_RATIO = 0.9
KEY = "made-up-key-for-both-servers"
QUESTIONS = 60_000  # More than any server gets through.
PLACES = 10_000  # Five times as many forecasts as a process holds in memory.
CROWD, CROWDS = 200, 5


def run(upstreams):
    questions.use_rough_weather(upstreams)
    cities = rig.cities(PLACES)
    with ExitStack() as stack:
        installs = {
            name: new_install(program, stack.enter_context(tempfile.TemporaryDirectory()))
            for name, program in (("weathermcp", PROGRAM), ("release", RELEASES[-1].program))
        }
        servers = {name: stack.enter_context(rig.web(**each)) for name, each in installs.items()}
        compare_crowds(upstreams, servers, cities)
        for count in (1500, len(cities)):
            stored = store_in_each(servers, cities[:count])
            mix = list(questions.mix(KEY, stored, QUESTIONS))
            compare_rates(f"The mix over {count:,} places", servers, mix)
        same = load.weather_requests(KEY, cities[:50], MODERN)
        compare_rates("The same question", servers, same)
        compare_times(
            "One caller, p50",
            servers,
            lambda server, _: timed(server, same * 10, 1).percentile_ms(50),
        )


def new_install(program, folder):
    return questions.SETTINGS | {
        "program": program,
        "WEATHERMCP_HOME": Path(folder),
        "DATABASE_URL": settings.POSTGRES.create_database(f"bench_{uuid.uuid4().hex}"),
        "MCP_API_KEY": KEY,
    }


def store_in_each(servers, cities):
    """Store the forecasts in one server after another, and return the cities that all have."""
    stored = [questions.store_forecasts(server, KEY, cities) for server in servers.values()]
    return sorted(set(cities).intersection(*stored))


def compare_rates(label, servers, requests):
    runs = contest.take_turns({name: (each.port, requests) for name, each in servers.items()})
    report(label, contest.ratios(runs["weathermcp"], runs["release"]))


def compare_times(label, entrants, milliseconds, rounds=contest.ROUNDS):
    """The entrants take turns at `milliseconds(entrant, round)`. The first round is a warm-up."""
    times = [
        {name: milliseconds(entrant, number) for name, entrant in entrants.items()}
        for number in range(1 + rounds)
    ][1:]
    for name in entrants:
        print(f"{name}: {statistics.median(each[name] for each in times):.1f} ms")
    report(label, [each["release"] / each["weathermcp"] for each in times])


def compare_crowds(upstreams, servers, cities):
    def p95(server, number):
        requests = load.weather_requests(KEY, cities[number * CROWD :][:CROWD])
        return timed(server, requests, CROWD).percentile_ms(95)

    slow = (upstreams["open_meteo_forecast"], upstreams["open_meteo_geocoding"])
    for service in slow:
        service.delay = 1
    compare_times(f"{CROWD} new cities at once, p95", servers, p95, CROWDS)
    for service in slow:
        service.delay = 0


def timed(server, requests, connections):
    done = load.once(server.port, requests, connections)
    assert not done.errors, done.failed[0]  # A refusal is quick, and would flatter the figure.
    return done


def report(label, ratios):
    rig.report(f"{label}, against the release", ratios, "times", 2, at_least=LEAST_RATIO)
