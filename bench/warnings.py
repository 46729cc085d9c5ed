"""What the warnings in forecasts cost: a process that has them beside one that does not."""

from bench import contest, crowds, load, questions, rig
from tests.harness.client import MODERN

LEAST_SHARE = 0.9  # Of the speed without them.
PLACES = 1500
QUESTIONS = 60_000


def run(upstreams):
    questions.use_rough_weather(upstreams)
    key, cities = rig.new_key(), rig.cities(PLACES)
    # By a third process, so that neither of the two has done more than the other.
    with rig.web(**questions.SETTINGS, FORECAST_WARNINGS=0) as server:
        cities = questions.store_forecasts(server, key, cities)
    with (
        rig.web(**questions.SETTINGS) as on,
        rig.web(**questions.SETTINGS, FORECAST_WARNINGS=0) as off,
    ):
        for server in (on, off):
            questions.store_forecasts(server, key, cities)
        for label, requests in [
            ("The same question", load.weather_requests(key, cities[:50], MODERN)),
            (f"The mix over {PLACES:,} places", list(questions.mix(key, cities, QUESTIONS))),
        ]:
            entrants, ratios = [("on", (on.port, requests)), ("off", (off.port, requests))], []
            # Each goes first in turn. Together that lasts long enough for the warnings to expire.
            for order in 2 * [entrants, entrants[::-1]]:
                runs = contest.take_turns(dict(order))
                ratios += contest.ratios(runs["on"], runs["off"])
            rig.report(f"{label}, on against off", ratios, "times", 2, at_least=LEAST_SHARE)

    ratios = [new_cities(upstreams, key, 0) / new_cities(upstreams, key, 1) for _ in range(7)]
    rig.report("200 new cities, by p95, on against off", ratios, "times", 2, at_least=LEAST_SHARE)


def new_cities(upstreams, key, switch):
    crowds.reset(upstreams)
    with crowds.cold_server(**rig.PAID, FORECAST_WARNINGS=switch) as server:
        crowds.warm_up(server, key)
        upstreams["open_meteo_forecast"].delay = upstreams["open_meteo_geocoding"].delay = 1
        crowd = load.once(server.port, load.weather_requests(key, rig.cities(200)), 200)
    assert not crowd.errors
    return crowd.percentile_ms(95)
