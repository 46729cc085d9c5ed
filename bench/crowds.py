"""Many callers at once, on cold caches and slow upstreams."""

import asyncio
import json
from collections import Counter

from bench import load, questions, rig
from tests.harness.programs import wait_until
from weathermcp.upstream.services import SERVICES


def run(upstreams):
    for measure in (slow_upstream, free_tier, one_cold_city, stalls, vector_stores):
        reset(upstreams)
        measure(upstreams)


def reset(upstreams):
    upstreams.reset()
    questions.use_rough_weather(upstreams)


def cold_server(**env):
    rig.empty_the_cache()
    return rig.web(**env)


def warm_up(server, key):
    """Makes the process's first upstream call, which loads what later ones reuse."""
    server.client(key).answer("get_weather", city="Zermatt")


def slow_upstream(upstreams):
    """200 calls at once. The geocoder and the forecast each take a second."""
    key = rig.new_key()

    async def crowd_and_listings(port, requests):
        crowd, slowest = asyncio.create_task(load.send(port, requests, 200)), 0
        while not crowd.done():
            await asyncio.sleep(0.1)
            listing = await load.send(port, [load.request(key, "tools/list")], 1)
            slowest = max(slowest, listing.percentile_ms(100))
        return await crowd, slowest

    for label, count, are_known in [
        ("50 new cities", 50, False),
        ("200 known cities with no forecast", 200, True),
        ("200 new cities", 200, False),
    ]:
        cities, runs = rig.cities(count), []
        for _ in range(rig.ROUNDS):
            reset(upstreams)
            with cold_server(**rig.PAID) as server:
                warm_up(server, key)
                for city in cities if are_known else ():
                    server.client(key).answer("find_place", query=city)
                upstreams["open_meteo_forecast"].delay = upstreams["open_meteo_geocoding"].delay = 1
                requests = load.weather_requests(key, cities * (200 // count))
                runs.append(asyncio.run(crowd_and_listings(server.port, requests)))
        rig.report(
            f"200 calls, {label}: p95",
            [crowd.percentile_ms(95) for crowd, _ in runs],
            "ms",
            under=4000,
        )
        rig.report("  errors", [crowd.errors for crowd, _ in runs], under=1)
        rig.report(
            "  slowest tools/list meanwhile", [slowest for _, slowest in runs], "ms", under=1000
        )
        print("  providers:", providers(runs[-1][0]))


def providers(crowd):
    results = (json.loads(body).get("result", {}).get("structuredContent") for body in crowd.bodies)
    return dict(Counter(result["source"]["provider"] for result in results if result))


def free_tier(upstreams):
    key, runs = rig.new_key(), []
    for _ in range(rig.ROUNDS):
        with cold_server() as server:
            warm_up(server, key)
            reset(upstreams)
            upstreams.enforce_limits, upstreams["open_meteo_forecast"].delay = True, 0.1
            runs.append(load.once(server.port, load.weather_requests(key, rig.cities(100)), 100))
        calls, refusals = (
            len(upstreams["open_meteo_forecast"].calls),
            upstreams.state["open-meteo"].refusals,
        )
        print(f"  providers: {providers(runs[-1])}; {calls} forecast calls, {refusals} refused")
    rig.report(
        "100 cold cities, free tier: p95",
        [each.percentile_ms(95) for each in runs],
        "ms",
        under=8000,
    )
    rig.report("100 cold cities, free tier: errors", [each.errors for each in runs])


def one_cold_city(upstreams):
    key, counts, errors = rig.new_key(), [], []
    forecasts = upstreams["open_meteo_forecast"]
    forecasts.delay = 0.3

    async def both(ports, city):
        return await asyncio.gather(
            *(load.send(port, load.weather_requests(key, [city] * 100), 100) for port in ports)
        )

    with cold_server() as first, rig.web() as second:
        for city in rig.cities(rig.ROUNDS):
            forecasts.calls.clear()
            errors.append(
                sum(each.errors for each in asyncio.run(both([first.port, second.port], city)))
            )
            counts.append(len(forecasts.calls))
    rig.report("200 calls, one cold city, two processes: upstream calls", counts, under=2)
    rig.report("200 calls, one cold city, two processes: errors", errors)


def stalls(upstreams):
    """Every upstream stalls, so each call can only run out of time."""
    key, slowest = rig.new_key(), []
    for fault in ("hang", "trickle", "trickle-headers"):
        with cold_server() as server:
            for service in SERVICES:
                upstreams[service].fault = fault
            crowd = load.once(server.port, load.weather_requests(key, rig.cities(100)), 100)
            slowest.append(crowd.percentile_ms(100))
    rig.report("100 calls, every upstream stalling: the slowest", slowest, "ms", under=15_000)


def vector_stores(upstreams):
    """Our own time for one caller, then errors and memory with 100 calls in flight."""
    key = rig.new_key(scopes=["vector_stores:read"])
    listing = [load.request(key, "tools/call", {"name": "vector-store-list"})]
    with rig.web(OPENAI_API_KEY="sk-made-up") as server:
        (worker,) = wait_until(server.web_workers)
        alone = [load.once(server.port, listing * 200, 1) for _ in range(rig.ROUNDS)]
        before = rig.resident_mb(worker)
        upstreams["openai"].delay = 0.2
        crowds = [load.once(server.port, listing * 1000, 100) for _ in range(rig.ROUNDS)]
        grown = (rig.resident_mb(worker) - before) / 100
    rig.report(
        "vector-store-list, one caller, instant upstream: p99",
        [each.percentile_ms(99) for each in alone],
        "ms",
        1,
        under=100,
    )
    rig.report("  errors in 1,000 calls, 100 at a time", [each.errors for each in crowds], under=1)
    rig.report("  memory for each call in flight", [grown], "MB", 2, under=10)
