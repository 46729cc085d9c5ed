"""Installing the package, and moving an installation to PostgreSQL."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from datetime import datetime

import pytest

from tests.harness import programs
from tests.harness.needs import need
from tests.harness.oauth import App
from tests.harness.processes import PROGRAM, ROOT, environment, manage
from tests.harness.programs import wait_until

pytestmark = [pytest.mark.drill, pytest.mark.once]


def exported_record(**env):
    record = json.loads(manage("history", "export", **env).stdout)
    return record | {"time": datetime.fromisoformat(record["time"])}


def test_moving_from_sqlite_to_postgresql_as_the_manual_says(
    mcp, serve, tmp_path, http, oauth, alice
):
    need(programs.postgres_programs(), "PostgreSQL")
    app = App(http).connect(alice)
    mcp.answer("get_weather", city="London")
    assert (
        manage("createsuperuser", "--noinput", "--username=ada", "--email=a@example.org").returncode
        == 0
    )
    before = exported_record()
    manual = (ROOT / "docs/deployment.md").read_text()
    script = re.search(r"## Moving from SQLite.*?```sh\n(.*?)```", manual, re.DOTALL)[1]
    with closing(programs.Postgres()) as postgres:
        script = re.sub(r"postgres://\S+", postgres.url(), script).replace(
            "weathermcp ", f"{' '.join(PROGRAM)} "
        )
        subprocess.run(["sh", "-ec", script], env=environment(), cwd=tmp_path, check=True)
        assert exported_record(DATABASE_URL=postgres.url()) == before
        moved = {"DATABASE_URL": postgres.url(), "OAUTH_ENABLED": 1}
        server = serve("--only", "web", PUBLIC_URL="http://localhost", **moved).ready()
        server.client(mcp.key).answer("get_weather", city="London")
        logged = wait_until(lambda: server.events("request"))  # A thread writes the log.
        assert [event["cache"] for event in logged] == ["hit"]
        assert "first-start.txt" not in server.log  # The users came along.
        app.http = server.http
        assert (app.ping(), app.refresh().status_code, app.ping()) == (200, 200, 200)
        server.stop()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_serves_outside_the_checkout(serve, make_key, tmp_path, source):
    need(shutil.which("git") and (ROOT / ".git").exists(), "a git checkout")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    # The dependencies are this environment's, but PYTHONPATH puts the installed copy first.
    subprocess.run([*pip, "install", "--no-deps", "--target", site, package], check=True)
    where = [
        sys.executable,
        "-c",
        "import tools, weathermcp; print(tools.__file__, weathermcp.__file__)",
    ]
    found = subprocess.check_output(
        where, env=environment(PYTHONPATH=site), cwd=tmp_path, text=True
    )
    assert found.count(str(site)) == 2

    server = serve(
        program=[site / "bin/weathermcp"], cwd=tmp_path, PYTHONPATH=site, COVERAGE_PROCESS_CONFIG=""
    ).ready()
    assert (
        server.client(make_key()).answer("get_weather", city="London")["place"]["name"] == "London"
    )
    for path in (
        "/",
        "/health",
        "/admin/login/",
        "/static/console/theme.css",
        "/static/admin/css/base.css",
    ):
        assert server.http.get(path).status_code == 200, path
    assert (site / "weathermcp/templates/weather/place.html").exists()
