"""What the warnings in forecasts cost: a process that has them beside one that does not."""

from itertools import cycle

from bench import contest, crowds, load, questions, rig
from tests.harness.client import MODERN

LEAST_SHARE = 0.9  # Of the speed without them.
PLACES = 1500
QUESTIONS = 60_000
# The difference is smaller than that between two processes, or between one second and the next.
PAIRS, TURNS, SECONDS = 6, 20, 0.5


def run(upstreams):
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
