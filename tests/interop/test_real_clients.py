"""The two Python clients of bin/try-clients. The other four are too large to install for CI."""

import shutil
import subprocess
import sys

import pytest

from tests.harness.needs import need
from tests.harness.processes import ROOT
from tests.interop import peers

pytestmark = [pytest.mark.drill, pytest.mark.once]

FRAMEWORKS = ["openai-agents", "pydantic-ai"]


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_the_manuals_entries_bring_the_weather_to_each_frameworks_model(transport):
    peers.installed("agents")
    can_isolate = shutil.which("unshare") and subprocess.call(["unshare", "-rn", "true"]) == 0
    need(can_isolate, "network namespaces, by unshare")
    command = [sys.executable, "-m", "tests.interop.real_clients", "--transport", transport]

    done = subprocess.run([*command, *FRAMEWORKS], cwd=ROOT, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    verdicts = [line.split()[:3] for line in done.stdout.splitlines()]
    assert verdicts == [[name, transport, "passed"] for name in FRAMEWORKS]
