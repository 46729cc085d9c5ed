"""What the warnings in forecasts cost: a process that has them beside one that does not.

Also the memory that large MeteoAlarm feeds take.
"""

import math
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import cache
from itertools import count, cycle

import orjson
import psutil
from django.utils import timezone

from bench import contest, crowds, load, questions, rig
from tests.harness import meteoalarm
from tests.harness.client import MODERN
from tests.harness.processes import Server
from tests.harness.programs import wait_until
from tools.weather import gazetteer
from tools.weather.datasets.feeds import FEEDS
from tools.weather.sources.feeds import outlines, towns
from tools.weather.sources.meteoalarm.countries import COUNTRIES
from weathermcp.datasets.cache import invalidate_datasets
from weathermcp.simulation import Response

LEAST_SHARE = 0.9  # Of the speed without them.
PLACES = 1500
QUESTIONS = 60_000
# The difference is smaller than that between two processes, or between one second and the next.
PAIRS, TURNS, SECONDS = 6, 20, 0.5

FEED_BYTES = 12_000_000
CAPITALS = {
    **{"AT": "Vienna", "CZ": "Prague", "DE": "Berlin", "DK": "Copenhagen", "ES": "Madrid"},
    **{"FR": "Paris", "IT": "Rome", "NL": "Amsterdam", "PL": "Warsaw", "PT": "Lisbon"},
}
MOST_GROWTH_MB = 100


def run(upstreams):
    speed(upstreams)
    for areas in (a_polygon, a_few_regions):
        large_feeds(upstreams, areas)


def speed(upstreams):
    questions.use_rough_weather(upstreams)
    key, cities = rig.new_key(), rig.cities(PLACES)
    # By a third process, so that neither of the two has done more than the other.
    with rig.web(**questions.SETTINGS, FORECAST_WARNINGS=0) as server:
        cities = questions.store_forecasts(server, key, cities)
    asked = {
        "The same question": cycle(load.weather_requests(key, cities[:50], MODERN)),
        f"The mix over {PLACES:,} places": cycle(questions.mix(key, cities, QUESTIONS)),
    }
    pairs = [one_pair(key, cities, asked) for _ in range(PAIRS)]
    for label in asked:
        ratios = [pair[label] for pair in pairs]
        rig.report(f"{label}, on against off", ratios, "times", 2, at_least=LEAST_SHARE)

    ratios = [new_cities(upstreams, key, 0) / new_cities(upstreams, key, 1) for _ in range(7)]
    rig.report("200 new cities, by p95, on against off", ratios, "times", 2, at_least=LEAST_SHARE)


def one_pair(key, cities, asked):
    """By label, the speed of a new process with warnings against that of one without."""
    with (
        rig.web(**questions.SETTINGS) as on,
        rig.web(**questions.SETTINGS, FORECAST_WARNINGS=0) as off,
    ):
        for server in (on, off):
            questions.store_forecasts(server, key, cities)
        ratios = {}
        for label, requests in asked.items():
            rates = {on: 0, off: 0}
            for server in TURNS // 2 * [on, off, off, on]:
                done = load.for_a_while(server.port, requests, contest.CONNECTIONS, SECONDS)
                assert not done.errors, done.bodies[0]
                rates[server] += done.rate
            ratios[label] = rates[on] / rates[off]
        return ratios


def new_cities(upstreams, key, switch):
    crowds.reset(upstreams)
    with crowds.cold_server(**rig.PAID, FORECAST_WARNINGS=switch) as server:
        crowds.warm_up(server, key)
        upstreams["open_meteo_forecast"].delay = upstreams["open_meteo_geocoding"].delay = 1
        crowd = load.once(server.port, load.weather_requests(key, rig.cities(200)), 200)
    assert not crowd.errors
    return crowd.percentile_ms(95)


def large_feeds(upstreams, areas):
    """Ten countries are asked about at once. Then the worker renews them, and web reads them."""
    rig.empty_the_cache()
    serve_large_feeds(upstreams, areas)
    with closing(Server()) as server, ThreadPoolExecutor(len(CAPITALS)) as pool:
        client = server.ready().client(rig.new_key())

        def ask(city):
            wait_until(lambda: not client.result("get_alerts", city=city)["isError"], 300)

        for city in CAPITALS.values():
            client.answer("find_place", query=city)
        ask("Valletta")
        wait_until(lambda: server.health()["status"] == "ok", 120)
        pids = {"web": server.web_workers()[0], "worker": server.pid_of("worker")}
        # An earlier server's heartbeat can make health ok while this worker is still starting.
        wait_until(lambda: psutil.Process(pids["worker"]).cpu_percent(interval=2) < 5, 120)
        before = {name: rig.resident_mb(pid) for name, pid in pids.items()}

        list(pool.map(ask, CAPITALS.values()))
        rows, aged = FEEDS.rows().filter(subject__in=CAPITALS), timezone.now() - timedelta(hours=1)
        assert rows.update(fetched_at=aged) == len(CAPITALS)
        wait_until(lambda: not rows.filter(fetched_at=aged).exists(), 300)
        invalidate_datasets()
        time.sleep(2)
        list(pool.map(ask, CAPITALS.values()))

        print(f"Ten feeds of 12 MB, each warning for {areas.__name__.replace('_', ' ')}")
        for name, pid in pids.items():
            peak, left = (each(pid) - before[name] for each in (rig.peak_mb, rig.resident_mb))
            rig.report(f"  {name} grows, at its largest", [peak], "MB", under=MOST_GROWTH_MB)
            rig.report("    and afterwards", [left], "MB")


def serve_large_feeds(upstreams, areas):
    feeds = {f"/warnings/feeds-{COUNTRIES[code].slug}": feed_of(code, areas) for code in CAPITALS}
    upstreams["meteoalarm"].handler = lambda call: Response(feeds.get(call.path, {"warnings": []}))


def feed_of(code, areas):
    """A feed in two languages. All its warnings differ and are in force, as on no real day."""
    chance, messages, size = random.Random(code), [], 0
    hours = {"onset": timezone.now(), "expires": timezone.now() + timedelta(days=1)}
    for number in count():
        shared = {"area": areas(code, chance), **hours}
        infos = (
            meteoalarm.info(language=language, description=chance.randbytes(100).hex(), **shared)
            for language in ("en-GB", "de-DE")
        )
        messages.append(meteoalarm.message(*infos, identifier=f"{code}.{number}"))
        if (size := size + len(orjson.dumps(messages[-1]))) > FEED_BYTES:
            return orjson.dumps(meteoalarm.document(*messages))


def a_polygon(code, chance):
    """With 1,000 corners, around some town."""
    y, x = chance.choice(towns.of_country(code).all).point
    angles = (math.tau * (step % 1000) / 1000 for step in range(1001))
    ring = " ".join(f"{y + math.sin(a) / 10:.5f},{x + math.cos(a) / 10:.5f}" for a in angles)
    return [{"areaDesc": f"Around {y},{x}", "polygon": [ring]}]


def a_few_regions(code, chance):
    """Few are for the capital, as no place has more than a handful of warnings."""
    regions = outlines.of_country(code)
    avoided = around_the_capital(code) if chance.random() > 0.003 else set()
    chosen = chance.sample(sorted(regions.keys() - avoided), 4)
    return [meteoalarm.coded(regions[each].name, each) for each in chosen]


@cache
def around_the_capital(code):
    capital = next(each for each in gazetteer.largest_cities(5000) if each.name == CAPITALS[code])
    near = outlines.around(code, (capital.latitude, capital.longitude), is_ashore=True)
    return near.land | near.coast
