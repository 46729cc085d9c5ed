"""Varied questions over 1,500 places, beside the first release and the SDK's constant answers."""

from django.conf import settings

from bench import contest, load, questions, rig
from tests.harness.client import MODERN
from tests.releases.pinned import RELEASES
from weathermcp.history.models import Record

PLACES = 1500
QUESTIONS = 60_000  # More than any server gets through.
ITS_OWN_KEY = "made-up-key-for-the-release"


def run(upstreams):
    questions.use_rough_weather(upstreams)
    key, cities, release = rig.new_key(), rig.cities(PLACES), RELEASES[0]
    its_own = {
        "DATABASE_URL": settings.POSTGRES.create_database("released"),
        "MCP_API_KEY": ITS_OWN_KEY,
    }
    with (
        rig.web(**questions.SETTINGS) as server,
        rig.web(program=release.program, **questions.SETTINGS, **its_own) as released,
        contest.bare_server("sdk", server.client(key), cities[:50]) as sdk,
    ):
        cities = questions.store_forecasts(server, key, cities)
        questions.store_forecasts(released, ITS_OWN_KEY, cities)
        records = Record.objects.count()
        runs = contest.take_turns(
            {
                "weathermcp": (server.port, list(questions.mix(key, cities, QUESTIONS))),
                str(release): (released.port, list(questions.mix(ITS_OWN_KEY, cities, QUESTIONS))),
                "sdk": (sdk, load.weather_requests(key, cities[:50], MODERN)),
            }
        )
    for other, target in (("sdk", 0.6), (str(release), 4)):
        ratios = contest.ratios(runs["weathermcp"], runs[other])
        rig.report(
            f"The mix over {PLACES:,} places, against {other}", ratios, "times", 2, at_least=target
        )
    rig.require_a_record_for_each(sum(len(each.latencies) for each in runs["weathermcp"]), records)
