"""Cached calls a second beside the bare servers, and our own time for one caller."""

import json
import os
import subprocess
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from itertools import product
from operator import truediv

from django.conf import settings

from bench import load, rig
from tests.harness.client import MODERN, message
from tests.harness.processes import PROGRAM, ROOT
from tests.harness.programs import free_port, is_listening, wait_until
from weathermcp.history.models import Record

CONNECTIONS = 32
# Many short rounds, because a shared machine's speed drifts from minute to minute.
ROUNDS, SECONDS = 9, 2
ON_ONE_CORE = ("taskset", "--cpu-list", "0", "chrt", "--batch", "0", *PROGRAM)


@contextmanager
def peer(kind, answers):
    port = free_port()
    command = [
        ROOT / ".envs/bench/bin/python",
        "-P",
        ROOT / "bench/peer.py",
        kind,
        str(port),
        answers,
    ]
    with subprocess.Popen(
        command, env=os.environ | {"FASTMCP_CHECK_FOR_UPDATES": "off"}
    ) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield port
        finally:
            process.terminate()


def run(upstreams):
    key, cities = rig.new_key(), rig.cities(50)
    with rig.web() as server, rig.web(program=ON_ONE_CORE) as pinned, ExitStack() as peers:
        answers = settings.WEATHERMCP_HOME / "answers.json"
        client = server.client(key)
        answers.write_text(
            json.dumps({city: client.result("get_weather", city=city) for city in cities})
        )
        ours = {"weathermcp": server.port, "weathermcp on one core": pinned.port}
        theirs = {kind: peers.enter_context(peer(kind, answers)) for kind in ("sdk", "fastmcp")}

        records, replies = Record.objects.count(), 0
        for revision in (load.LEGACY, MODERN):
            requests, rates = load.weather_requests(key, cities, revision), defaultdict(list)
            for _ in range(1 + ROUNDS):  # The first round warms up.
                for name, port in (ours | theirs).items():
                    done = load.repeatedly(port, requests, CONNECTIONS, SECONDS)
                    assert not done.errors, done.bodies[0]
                    rates[name].append(done.rate)
                    replies += len(done.latencies) * (name in ours)
            for name in rates:
                rig.report(f"{revision}: {name}", rates[name][1:], "calls/s")
            for name, other in product(ours, theirs):
                ratios = list(map(truediv, rates[name], rates[other]))
                rig.report(f"  {name}, against {other}", ratios[1:], "times", 2)
        print(f"{replies} replies, {Record.objects.count() - records} records")

        alone = [load.once(server.port, requests * 20, 1) for _ in range(ROUNDS)]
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
