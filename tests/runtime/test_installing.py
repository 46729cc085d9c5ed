"""Installing the package."""

import shutil
import subprocess
import sys

import pytest

from tests.harness.needs import need
from tests.harness.processes import ROOT, environment

pytestmark = [pytest.mark.drill, pytest.mark.once]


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
