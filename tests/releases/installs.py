"""Some version of the program with its data, driven from outside."""

import json
import subprocess
from contextlib import closing, contextmanager
from typing import NamedTuple

from tests.harness.client import message
from tests.harness.processes import Server, environment

ENVIRONMENT_KEY = "made-up-key-from-the-environment"
SETTINGS = {
    "MCP_API_KEY": ENVIRONMENT_KEY,
    "OPENAI_API_KEY": "sk-made-up",
    "FOOTBALL_DATA_API_KEY": "made-up-football-key",
    # Whether they come in time varies. tests/weather holds that they only add to an answer.
    "FORECAST_WARNINGS": "0",
}


class Install(NamedTuple):
    program: tuple
    settings: dict

    def with_settings(self, more):
        return self._replace(settings=self.settings | more)

    def run(self, *arguments, stdin=""):
        """The output of a command that must succeed."""
        done = subprocess.run(
            [*self.program, *arguments],
            env=environment(**SETTINGS | self.settings),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def python(self, code):
        return self.run("shell", "--verbosity", "0", "--command", code)

    def run_tasks(self, names):
        """As a worker does, except that a task which fails makes this fail."""
        return self.python(
            "from weathermcp.celery import app\n"
            "app.loader.import_default_modules()\n"
            f"for name in {list(names)!r}: app.tasks[name].apply(throw=True)"
        )

    def ask_demo(self, tool, arguments):
        call = message("tools/call", {"name": tool, "arguments": arguments})
        return json.loads(self.run("stdio", "--demo", stdin=json.dumps(call) + "\n"))["result"]

    @contextmanager
    def serving(self, *flags):
        """With no worker, which would refresh and prune the data under test."""
        settings = SETTINGS | self.settings
        with closing(Server("--only", "web", *flags, program=self.program, **settings)) as server:
            yield server.ready()
