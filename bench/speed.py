"""Cached calls a second beside the bare servers, and our own time for one caller."""

import json
from contextlib import ExitStack
from itertools import product

from bench import contest, load, rig
from tests.harness.client import MODERN, message
from tests.harness.processes import PROGRAM
from weathermcp.history.models import Record

ON_ONE_CORE = ("taskset", "--cpu-list", "0", "chrt", "--batch", "0", *PROGRAM)


def run(upstreams):
    key, cities = rig.new_key(), rig.cities(50)
    with rig.web() as server, rig.web(program=ON_ONE_CORE) as pinned, ExitStack() as peers:
        client = server.client(key)
        ours = {"weathermcp": server.port, "weathermcp on one core": pinned.port}
        theirs = {
            kind: peers.enter_context(contest.bare_server(kind, client, cities))
            for kind in ("sdk", "fastmcp")
        }

        records, replies = Record.objects.count(), 0
        for revision in (load.LEGACY, MODERN):
            print(f"-- {revision}")
            requests = load.weather_requests(key, cities, revision)
            runs = contest.take_turns(
                {name: (port, requests) for name, port in (ours | theirs).items()}
            )
            replies += sum(len(each.latencies) for name in ours for each in runs[name])
            for name, other in product(ours, theirs):
                target = 1.0 if (name, other) == ("weathermcp", "sdk") else None
                ratios = contest.ratios(runs[name], runs[other])
                rig.report(f"  {name}, against {other}", ratios, "times", 2, at_least=target)
        rig.require_a_record_for_each(replies, records)

        alone = [load.once(server.port, requests * 20, 1) for _ in range(contest.ROUNDS)]
        for rank in (50, 99):
            rig.report(
                f"One caller, p{rank}", [each.percentile_ms(rank) for each in alone], "ms", 1
            )
        rig.report("The slowest refusal of a size", slowest_refusals(client), "ms", 1)


def slowest_refusals(client):
    long_city = message("tools/call", {"name": "get_weather", "arguments": {"city": "x" * 250_000}})
    bodies = [b" " * 300_000, b"[" * 250_000, json.dumps([{}] * 60_000), json.dumps(long_city)]
    return [
        1000 * max(client.post(content=body).elapsed.total_seconds() for body in bodies)
        for _ in range(rig.ROUNDS)
    ]
