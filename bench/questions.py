"""The mix: varied questions, drawn evenly over places whose forecasts are stored already."""

import random
from functools import cache

from bench import load, rig
from tests.harness.client import MODERN
from tools.weather.sources import simulated_weather

# Long enough that nothing expires while a benchmark runs, so that every call is a cache hit.
SETTINGS = rig.PAID | {"FORECAST_FRESH_SECONDS": 86_400}
POOL_HOURS = 20_000


def mix(key, cities, count, seed=1):
    """A third each: the weather now in either units, 1 to 7 days, and one hour of tomorrow."""
    draw = random.Random(seed)
    for _ in range(count):
        tool, arguments = draw.choice(
            [
                ("get_weather", {"units": draw.choice(["metric", "imperial"])}),
                ("get_forecast", {"days": draw.randint(1, 7)}),
                ("get_forecast", {"start": "tomorrow", "time_of_day": str(draw.randrange(4, 24))}),
            ]
        )
        call = {"name": tool, "arguments": {"city": draw.choice(cities)} | arguments}
        yield load.request(key, "tools/call", call, MODERN)


def store_forecasts(server, key, cities):
    """Returns the cities that are stored. For a few names, the service asks which was meant."""
    requests = load.weather_requests(key, cities)
    failed = load.once(server.port, requests, 32).failed
    left_out = [city for city, request in zip(cities, requests, strict=True) if request in failed]
    assert len(left_out) <= len(cities) / 1000, left_out
    if left_out:
        print(f"Left out: {'; '.join(left_out)}")
    return [city for city in cities if city not in left_out]


def use_rough_weather(upstreams):
    """The simulator's smooth weather would compress better than real weather does.

    This has noise, which makes a stored forecast as large as a recorded real one. It is also made
    only once, so that the simulator leaves the processor to the server.
    """
    pool = rough_hours()
    upstreams.state["sky"] = lambda latitude, longitude, instant: pool[
        (instant // 3600 + hash((latitude, longitude))) % POOL_HOURS
    ]


@cache
def rough_hours():
    draw, noisy = random.Random(1), ("temperature", "apparent_temperature", "wind_speed", "gusts")
    smooth = (simulated_weather.hour(45, 10, 3600 * hour) for hour in range(POOL_HOURS))
    return [
        hour._replace(
            **{name: round(getattr(hour, name) + draw.uniform(0, 4), 1) for name in noisy}
        )
        for hour in smooth
    ]
