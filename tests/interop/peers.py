"""Finds and runs what bin/install-peers has installed."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.harness.needs import need
from tests.harness.processes import ROOT, environment
from tests.harness.programs import wait_until

HERE = Path(__file__).parent
ENVS = ROOT / ".envs"
EXAMPLES = ROOT / "examples"
CLIENT_EXAMPLE = (sys.executable, EXAMPLES / "client.py")
# The servers take this from the environment, because the database's keys are wiped between tests.
KEY = "made-up-key-for-the-interop-tests"


def installed(name):
    need((ENVS / name / "installed").exists(), f".envs/{name}, from bin/install-peers")
    return ENVS / name


def run_python(name, *arguments, **env):
    # The packages are installed uncompiled, so the first run has to keep its bytecode.
    return run(installed(name) / "bin/python", *arguments, PYTHONDONTWRITEBYTECODE="", **env)


def run(*command, stdin="", cwd=None, status=0, **env):
    done = subprocess.run(
        command,
        env=environment(**env),
        input=stdin,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


class Conversation:
    """With a program that is still running. Its stdout and stderr go to one file."""

    def __init__(self, process, file):
        self.process, self._file, self._read_up_to = process, file, 0

    @property
    def output(self):
        return self._file.read_text()

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def next(self, pattern):
        """Waits for a match that comes after the last one."""

        def printed():
            has_ended = self.process.poll() is not None
            match = re.compile(pattern).search(self.output, self._read_up_to)
            assert match or not has_ended, self.output
            return match

        match = wait_until(printed, 60)
        self._read_up_to = match.end()
        return match


class Node:
    def __init__(self, home):
        self.home = home
        self.folder = installed("npm")
        folders = [self.folder / "node_modules/.bin", ENVS / "node/bin", os.environ["PATH"]]
        path = os.pathsep.join(map(str, folders))
        need(shutil.which("node", path=path), "Node.js, from bin/install-peers")
        self.env = {
            "PATH": path,
            # Inspector and mcp-remote keep logins in the home folder and in the system's keychain.
            "HOME": str(home),
            "MCP_INSPECTOR_SECRET_STORE": "memory",
            "BROWSER": "true",  # A test opens the page that the program prints.
            # npx is to run the pinned package, and never to download another.
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
        }

    def run(self, *command, **options):
        return run(*command, cwd=self.folder, **self.env, **options)

    @contextmanager
    def started(self, *command):
        file = self.home / "output"
        with (
            file.open("w") as output,
            subprocess.Popen(
                command,
                env=environment(**self.env),
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                text=True,
            ) as process,
        ):
            try:
                yield Conversation(process, file)
            finally:
                process.kill()
                print(file.read_text())  # pytest shows it if the test has failed.

    def script(self, name, job):
        # Fed through stdin, a module resolves its imports from the working folder.
        source = (HERE / name).read_text()
        done = self.run("node", "--input-type=module", "-", json.dumps(job), stdin=source)
        return json.loads(done.stdout)
