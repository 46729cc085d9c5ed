"""Second and later starts."""

import json
import subprocess
import time
from contextlib import closing

from bench import rig
from tests.harness.client import message
from tests.harness.processes import PROGRAM, Server, environment


def run(upstreams):
    for flags in ([], ["--demo"]):
        rig.report(
            f"serve {' '.join(flags)} to ready",
            [serve(flags) for _ in range(1 + rig.ROUNDS)][1:],
            "s",
            2,
        )
        rig.report(
            f"stdio {' '.join(flags)} to its first reply",
            [stdio(flags) for _ in range(rig.ROUNDS)],
            "s",
            2,
        )


def serve(flags, **options):
    started = time.monotonic()
    with closing(Server(*flags, **options)) as server:
        server.ready()
        return time.monotonic() - started


def stdio(flags, program=PROGRAM, **env):
    started, pipes = time.monotonic(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [*program, "stdio", *flags],
        env=environment(**env),
        stderr=subprocess.DEVNULL,
        text=True,
        **pipes,
    ) as process:
        print(json.dumps(message("initialize", {})), file=process.stdin, flush=True)
        assert "result" in json.loads(process.stdout.readline())
        return time.monotonic() - started
