"""How light the service is: its size, its starts and its idle memory, beside the latest release.

Each is cloned and started as the README says, so it has none of the development tools. This code
is the last commit. No package cache is used, as on a new machine.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import count
from pathlib import Path

import psutil

from bench import rig
from tests.harness.client import message
from tests.harness.processes import ROOT, Server, environment
from tests.releases.pinned import RELEASES

KEY = "made-up-key-for-both-servers"
LONDON = {"name": "get_weather", "arguments": {"city": "London"}}
IDLE_SECONDS = 30
STDIO_ROUNDS = 7
UV = Path(sys.executable).with_name("uv")
PATH_WITHOUT_UV = os.pathsep.join(
    folder for folder in os.get_exec_path() if not shutil.which("uv", path=folder)
)


def run(upstreams):
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in count())
        (with_uv := next(folders)).mkdir()
        (with_uv / "uv").symlink_to(UV)
        ways = {
            "release": (RELEASES[-1].commit, PATH_WITHOUT_UV),
            "pip": ("HEAD", PATH_WITHOUT_UV),
            "uv": ("HEAD", f"{with_uv}{os.pathsep}{PATH_WITHOUT_UV}"),
        }
        clones = {}

        def from_a_clone(name):
            commit, path = ways[name]
            clones[name] = clone(commit, next(folders))
            return first_answer(clones[name], next(folders), PATH=path)

        seconds = take_turns(ways, from_a_clone, rig.ROUNDS)
        for name, under in (("pip", 0.7), ("uv", 0.3)):
            label = f"A fresh clone to the first answer, with {name}"
            compare(label, seconds[name], seconds["release"], under=under)

        clones = {"ours": clones["pip"], "release": clones["release"]}
        rig.report("Installed with pip", [megabytes(clones["ours"])], "MB", under=260)
        rig.report("  the release", [megabytes(clones["release"])], "MB")
        compare_stdio(clones, folders)
        compare_serve(clones, {name: next(folders) for name in clones})


def compare_stdio(clones, folders):
    def empty_then_ready(name):
        home = next(folders)
        return (*stdio(clones[name], home), stdio(clones[name], home)[0])

    runs = take_turns(clones, empty_then_ready, STDIO_ROUNDS)
    (list_, answer, ready_list), (_, old_answer, old_ready_list) = (
        zip(*runs[name], strict=True) for name in ("ours", "release")
    )
    compare("stdio, ready folder: the tool list", ready_list, old_ready_list, under=0.7)
    compare("stdio, empty folder: the first answer", answer, old_answer, under=0.4)
    compare("stdio, empty folder: the tool list", list_, ready_list, "a ready folder", under=1.1)


def compare_serve(clones, homes):
    def later_start(name):
        return first_answer(clones[name], homes[name])

    take_turns(clones, later_start, 1)
    seconds = take_turns(clones, later_start, rig.ROUNDS)
    compare("serve, ready folder: the first answer", seconds["ours"], seconds["release"], under=1)
    for name, label, under in (
        ("ours", "An idle serve (PSS)", 230),
        ("release", "  the release", None),
    ):
        with closing(start(clones[name], homes[name])) as server:
            server.ready()
            time.sleep(IDLE_SECONDS)
            supervisor = psutil.Process(server.process.pid)
            processes = [supervisor, *supervisor.children(recursive=True)]
            each = [process.memory_full_info().pss / 1e6 for process in processes]
        rig.report(label, [sum(each)], "MB", under=under)
        print(f"    its processes: {', '.join(f'{size:.0f}' for size in each)} MB")


def take_turns(names, measure, rounds):
    results = [{name: measure(name) for name in names} for _ in range(rounds)]
    return {name: [result[name] for result in results] for name in names}


def compare(label, seconds, others, other="the release", *, under):
    rig.report(label, seconds, "s", 2)
    ratios = [ours / theirs for ours, theirs in zip(seconds, others, strict=True)]
    against = f"  against {other} ({statistics.median(others):.2f} s)"
    rig.report(against, ratios, "times", 2, under=under)


def clone(commit, folder):
    wanted = subprocess.check_output(["git", "rev-parse", commit], cwd=ROOT, text=True).strip()
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", "--detach", wanted], cwd=folder, check=True)
    return folder


def megabytes(checkout):
    """The space that .venv takes on the disk, with the modules that have been compiled so far."""
    return sum(path.lstat().st_blocks * 512 for path in (checkout / ".venv").rglob("*")) / 1e6


def settings_for(home):
    return {
        "WEATHERMCP_HOME": home,
        "DATABASE_URL": "",
        "MCP_API_KEY": KEY,
        "PYTHONDONTWRITEBYTECODE": "",
        "PIP_NO_CACHE_DIR": 1,
        "UV_NO_CACHE": 1,
    }


def start(checkout, home, **env):
    # `Server` adds the word "serve", which bin/start has already.
    program = ["sh", "-c", 'shift; exec "$0" "$@"', checkout / "bin/start"]
    return Server(program=program, cwd=checkout, **settings_for(home) | env)


def first_answer(checkout, home, **env):
    """The seconds from running bin/start to the weather in London."""
    started = time.monotonic()
    with closing(start(checkout, home, **env)) as server:
        server.ready().client(KEY).answer("get_weather", city="London")
        return time.monotonic() - started


def stdio(checkout, home):
    """The seconds from starting `stdio` to the tool list, and to the weather in London."""
    os.sync()  # Or this start would wait for the disk to take what the last one wrote.
    started, pipes = time.monotonic(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [checkout / ".venv/bin/weathermcp", "stdio"],
        env=environment(**settings_for(home)),
        stderr=subprocess.DEVNULL,
        text=True,
        **pipes,
    ) as process:

        def ask(method, params):
            print(json.dumps(message(method, params)), file=process.stdin, flush=True)
            assert not json.loads(process.stdout.readline())["result"].get("isError")
            return time.monotonic() - started

        ask("initialize", {})
        return ask("tools/list", {}), ask("tools/call", LONDON)
