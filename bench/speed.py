"""The same question over 50 cities beside the bare servers, and our own time for one caller."""

import json
from contextlib import ExitStack

from bench import contest, load, rig
from tests.harness.client import MODERN, message
from weathermcp.history.models import Record

TARGETS = {"sdk": 1.1, "fastmcp": 2.0}  # How many times each one's speed.


def run(upstreams):
    key, cities = rig.new_key(), rig.cities(50)
    with rig.web() as server, ExitStack() as peers:
        client = server.client(key)
        ports = {"weathermcp": server.port} | {
            kind: peers.enter_context(contest.bare_server(kind, client, cities)) for kind in TARGETS
        }
        records, replies = Record.objects.count(), 0
        for revision in (load.LEGACY, MODERN):
            print(f"-- {revision}")
            requests = load.weather_requests(key, cities, revision)
            runs = contest.take_turns({name: (port, requests) for name, port in ports.items()})
            replies += sum(len(each.latencies) for each in runs["weathermcp"])
            for other, target in TARGETS.items():
                ratios = contest.ratios(runs["weathermcp"], runs[other])
                rig.report(f"{revision}, against {other}", ratios, "times", 2, at_least=target)
        rig.require_a_record_for_each(replies, records)

        alone = [load.once(server.port, requests * 20, 1) for _ in range(rig.ROUNDS)]
        for rank, target in ((50, 5), (99, 25)):
            times = [each.percentile_ms(rank) for each in alone]
            rig.report(f"One caller, p{rank}", times, "ms", 1, under=target)
        rig.report("The slowest refusal of a size", slowest_refusals(client), "ms", 1)


def slowest_refusals(client):
    long_city = message("tools/call", {"name": "get_weather", "arguments": {"city": "x" * 250_000}})
    bodies = [b" " * 300_000, b"[" * 250_000, json.dumps([{}] * 60_000), json.dumps(long_city)]
    return [
        1000 * max(client.post(content=body).elapsed.total_seconds() for body in bodies)
        for _ in range(rig.ROUNDS)
    ]
