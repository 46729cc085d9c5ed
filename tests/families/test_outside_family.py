"""The manual's family, built as its own wheel and installed beside ours, outside the checkout."""

import re
import subprocess
import sys

import pytest

from tests.harness.processes import ROOT, environment
from tests.harness.programs import wait_until
from weathermcp.datasets.models import StoredData

pytestmark = [pytest.mark.drill, pytest.mark.once]


def write_the_manuals_files(folder):
    manual = (ROOT / "docs/families.md").read_text()
    files = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", manual, re.DOTALL))
    assert len(files) == 5
    (folder / "acme_tides").mkdir(parents=True)
    for name, text in {**files, "acme_tides/__init__.py": ""}.items():
        (folder / name).write_text(text)


def test_the_manuals_family_works_from_its_own_wheel(serve, tmp_path):
    source, wheels, site = (tmp_path / name for name in ("source", "wheels", "site"))
    write_the_manuals_files(source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", wheels, ROOT, source], check=True)
    # The dependencies are this environment's, but PYTHONPATH puts the installed copy first.
    subprocess.run([*pip, "install", "--no-deps", "--target", site, *wheels.iterdir()], check=True)
    program = site / "bin/weathermcp"
    settings = {
        "PYTHONPATH": site,
        "EXTRA_TOOL_FAMILIES": "acme_tides",
    }
    settings |= {"TIDES_URL": "http://127.0.0.1:9", "TIDES_API_KEY": "canary-tides"}

    def run(*arguments):
        done = subprocess.run(
            [program, *arguments],
            env=environment(**settings),
            cwd=wheels,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done

    assert "Ran 2 tests" in run("test", "acme_tides").stderr
    key = run("keys", "create", "sailor", "--scope", "tides").stdout.strip()
    server = serve("--demo", program=[program], cwd=wheels, **settings).ready()
    mcp = server.client(key)
    assert mcp.tool_names() == ["get_tide"]
    tide = mcp.answer("get_tide", harbour="Cork")
    assert (tide["metres"], tide["source"]["provider"]) == (2.9, "simulated")
    assert "Unknown harbour" in mcp.refusal("get_tide", harbour="canary-tides")
    assert server.health()["checks"]["tide_gauge"]["status"] == "ok"
    wait_until(StoredData.objects.filter(subject="dover").exists, 90)  # By its job.
    assert "[redacted]" in run("history", "export").stdout
