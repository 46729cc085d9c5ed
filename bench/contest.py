"""Servers take turns under the same load, since a shared machine's speed drifts by the minute."""

import itertools
import json
import os
import subprocess
from collections import defaultdict
from contextlib import contextmanager
from operator import truediv

from django.conf import settings

from bench import load, rig
from tests.harness.client import MODERN
from tests.harness.processes import ROOT
from tests.harness.programs import free_port, is_listening, wait_until

CONNECTIONS = 32
ROUNDS, SECONDS = 9, 2


@contextmanager
def bare_server(kind, client, cities):
    """The official SDK's or FastMCP's, with our answers for these cities as constants."""
    results = {city: client.result("get_weather", city=city) for city in cities}
    answers = settings.WEATHERMCP_HOME / "answers.json"
    answers.write_text(json.dumps(results))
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
            require_whole_answer(port, cities[0], results[cities[0]])
            yield port
        finally:
            process.terminate()


def require_whole_answer(port, city, ours):
    """A peer that sent less than we do would have less work to do."""
    (body,) = load.once(port, load.weather_requests("none", [city], MODERN), 1).bodies
    theirs = json.loads(body)["result"]
    for result in (ours, theirs):
        result.setdefault("_meta", {}).pop("io.modelcontextprotocol/serverInfo", None)
    for part in ("content", "structuredContent", "_meta"):
        assert theirs[part] == ours[part], f"The peer's {part} differs from ours."


def take_turns(entrants):
    """Each entrant is a port and its requests. Returns each one's runs, the first a warm-up."""
    runs = defaultdict(list)
    # Each round goes on where the last one stopped, and so asks new questions.
    pending = {name: itertools.cycle(requests) for name, (_, requests) in entrants.items()}
    for _ in range(1 + ROUNDS):
        for name, (port, _) in entrants.items():
            done = load.for_a_while(port, pending[name], CONNECTIONS, SECONDS)
            assert not done.errors, done.bodies[0]
            done.bodies.clear()
            runs[name].append(done)
    for name in runs:
        rig.report(name, [each.rate for each in runs[name][1:]], "calls/s")
    return runs


def ratios(ours, theirs):
    return list(map(truediv, *([each.rate for each in runs[1:]] for runs in (ours, theirs))))
