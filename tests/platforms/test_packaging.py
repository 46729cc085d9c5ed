"""The registry's entry, the systemd unit, and the bundle for Claude Desktop."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.harness.client import message
from tests.harness.needs import need
from tests.harness.processes import ROOT, environment
from weathermcp import __version__
from weathermcp.runtime import GRACE_SECONDS

pytestmark = pytest.mark.once


def test_the_registrys_entry_has_our_version_and_its_header_is_accepted(http, make_key):
    entry = json.loads((ROOT / "server.json").read_bytes())
    assert entry["version"] == __version__
    (remote,) = entry["remotes"]
    key = make_key()
    headers = {each["name"]: each["value"].format(api_key=key) for each in remote["headers"]}
    path = remote["url"].removeprefix("https://{host}")
    assert "result" in http.post(path, json=message("ping"), headers=headers).json()


def test_systemd_accepts_the_unit_and_waits_for_the_calls_in_flight(tmp_path):
    analyze = need(shutil.which("systemd-analyze"), "systemd")
    text = (ROOT / "deploy/weathermcp.service").read_text()
    unit = tmp_path / "weathermcp.service"
    unit.write_text(text.replace("/usr/local/bin", str(Path(sys.executable).parent)))
    unit.chmod(0o644)
    done = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    # It only warns of a line that it cannot read, and may warn of this machine's own units.
    assert (done.returncode, re.findall(r".*weathermcp.*", done.stderr)) == (0, [])
    assert int(re.search(r"TimeoutStopSec=(\d+)", text)[1]) > GRACE_SECONDS


def ask_the_bundle(folder, home, **chosen):
    """Start the bundle as its manifest tells a host to, with the settings that a user chose."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    values = {"__dirname": str(folder)}
    for name, setting in manifest["user_config"].items():
        value = chosen.get(name, setting["default"])
        values[f"user_config.{name}"] = value if isinstance(value, str) else json.dumps(value)

    def filled(text):
        return re.sub(r"\$\{(.+?)\}", lambda found: values[found[1]], text)

    config = manifest["server"]["mcp_config"]
    program = shutil.which(config["command"], path=Path(sys.executable).parent)
    variables = {name: filled(value) for name, value in config["env"].items()}
    variables |= {"WEATHERMCP_HOME": home, "DATABASE_URL": "", "UV_PYTHON": sys.executable}
    call = message("tools/call", {"name": "get_weather", "arguments": {"city": "Leeds"}})
    reply = subprocess.check_output(
        [program, *map(filled, config["args"])],
        input=json.dumps(call).encode(),
        env=environment(**variables),
        cwd=folder.parent,
    )
    return json.loads(reply)["result"]["structuredContent"]


@pytest.mark.drill
def test_the_bundle_installs_itself_and_answers_locally_or_from_a_server(serve, make_key, tmp_path):
    need(shutil.which("npx"), "Node.js")
    need(shutil.which("git") and (ROOT / ".git").exists(), "a git checkout")
    subprocess.run([ROOT / "bin/build-bundle", tmp_path], check=True)
    folder = tmp_path / "Claude Extensions"
    with ZipFile(tmp_path / f"weathermcp-{__version__}.mcpb") as bundle:
        bundle.extractall(folder)
    assert json.loads((folder / "manifest.json").read_bytes())["version"] == __version__

    # The wheel holds the two packages and the templates, all of them, and nothing else.
    listing = ["git", "ls-files", "-co", "--exclude-standard", "weathermcp", "tools", "templates"]
    sources = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    with ZipFile(*folder.glob("*.whl")) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {re.sub("^templates/", "weathermcp/templates/", name) for name in sources}

    local = ask_the_bundle(folder, tmp_path / "home", demo=True)
    assert (local["place"]["name"], local["source"]["provider"]) == ("Leeds", "simulated")

    server = serve("--only", "web").ready()
    relayed = ask_the_bundle(folder, tmp_path / "other", url=f"{server.url}/mcp", key=make_key())
    assert relayed["place"]["name"] == "Leeds"
    assert not (tmp_path / "other/weathermcp.sqlite3").exists()
