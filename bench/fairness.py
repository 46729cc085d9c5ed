"""One key's latency while others flood the same web process."""

import asyncio
import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from bench import load, questions, rig

CONNECTIONS = 400
SECONDS = 6
PAUSE_SECONDS = 0.02  # Between the measured key's calls, so that quick ones do not outnumber slow.


def run(upstreams):
    questions.use_rough_weather(upstreams)
    greedy, polite, cities = rig.new_key(), rig.new_key(), rig.cities(200)
    page = "GET {} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
    with rig.web(**questions.SETTINGS) as server:
        cities = questions.store_forecasts(server, greedy, cities)
        floods = {
            "another key's same question": load.weather_requests(greedy, cities[:1]),
            "another key's varied questions": list(questions.mix(greedy, cities, 20_000)),
            "a key over its limit": load.weather_requests(rig.new_key(per_day=1), cities[:1]),
            "unknown keys": [load.request(f"wmcp_{n:040}", "ping") for n in range(20_000)],
            "/health": [page.format("/health").encode()],
            "the login page": [page.format("/admin/login/").encode()],
        }
        asked = load.weather_requests(polite, cities[:1])
        load.once(server.port, asked, 1)
        for label, flood in floods.items():
            rounds = [during(flood, server.port, asked) for _ in range(rig.ROUNDS)]
            runs, rates = zip(*rounds, strict=True)
            slowest = [each.percentile_ms(95) for each in runs]
            rig.report(f"p95 during a flood of {label}", slowest, "ms", under=250)
            rig.report("  errors", [each.errors for each in runs], under=1)
            rig.report("  the flood", rates, "a second")


def during(flood, port, asked):
    """The flood has a process of its own, or its replies would delay the reading of the others."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        flooding = pool.submit(requests_a_second, port, flood)
        measured = asyncio.run(load.send(port, itertools.cycle(asked), 1, SECONDS, PAUSE_SECONDS))
        return measured, flooding.result()


def requests_a_second(port, flood):
    sent = load.repeatedly(port, flood, CONNECTIONS, SECONDS)
    return len(sent.latencies) / sent.seconds
