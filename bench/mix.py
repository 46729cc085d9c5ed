"""Varied questions over 1,500 places, beside the SDK's constant answers."""

from bench import contest, load, questions, rig
from tests.harness.client import MODERN
from weathermcp.history.models import Record

PLACES = 1500
QUESTIONS = 60_000  # More than any server gets through.


def run(upstreams):
    questions.use_rough_weather(upstreams)
    key, cities = rig.new_key(), rig.cities(PLACES)
    with (
        rig.web(**questions.SETTINGS) as server,
        contest.bare_server("sdk", server.client(key), cities[:50]) as sdk,
    ):
        cities = questions.store_forecasts(server, key, cities)
        records = Record.objects.count()
        runs = contest.take_turns(
            {
                "weathermcp": (server.port, list(questions.mix(key, cities, QUESTIONS))),
                "sdk": (sdk, load.weather_requests(key, cities[:50], MODERN)),
            }
        )
    ratios = contest.ratios(runs["weathermcp"], runs["sdk"])
    rig.report(f"The mix over {PLACES:,} places, against sdk", ratios, "times", 2, at_least=0.6)
    rig.require_a_record_for_each(sum(len(each.latencies) for each in runs["weathermcp"]), records)
