import json
import os
import pty
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing
from datetime import datetime
from pathlib import Path

import httpx
import pytest
from django.conf import settings

from tests.harness import programs
from tests.harness.client import MODERN, message
from tests.harness.needs import need
from tests.harness.oauth import App
from tests.harness.processes import PROGRAM, ROOT, environment, is_ready, manage
from tests.harness.programs import free_port, wait_until
from weathermcp import __version__
from weathermcp.history.models import Record

LONDON = {"name": "get_weather", "arguments": {"city": "London"}}


def lines(*messages):
    return "".join(
        (each if isinstance(each, str) else json.dumps(each)) + "\n" for each in messages
    )


@pytest.mark.once
def test_a_taken_port_gets_one_line():
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        done = manage("serve", "--port", str(taken.getsockname()[1]))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "already in use" in done.stderr


@pytest.mark.once
@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("serve --workers 0", "1 or more"),
        ("serve --port 65536", "from 1 to 65535"),
        ("stdio --url http://127.0.0.1:9/mcp --demo", "the server decides"),
        ("stdio --url 127.0.0.1:9/mcp", "must start with http"),
    ],
)
def test_a_bad_flag_gets_one_line(command, advice):
    done = manage(*command.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert advice in done.stderr


@pytest.mark.once
def test_the_version_is_ours_and_not_djangos():
    assert manage("--version").stdout == f"{__version__}\n"


@pytest.mark.once
def test_serve_fails_when_its_web_server_stops(serve):
    server = serve("--only", "web").ready()
    server.http.close()
    os.kill(server.pid_of("web"), signal.SIGTERM)
    assert server.process.wait(60) == 1
    assert "The web server stopped" in server.log


@pytest.mark.once
def test_under_nohup_a_closed_terminal_does_not_stop_it(serve):
    need(sys.platform == "linux", "Linux")
    server = serve("--only", "web", program=["nohup", *PROGRAM]).ready()
    # The kernel's own list shows it, where sending the signal would need a wait to prove anything.
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    ignored = int(re.search(r"SigIgn:\s+(\w+)", status)[1], 16)
    assert ignored & 1 << (signal.SIGHUP - 1)


@pytest.mark.once
def test_an_unreachable_database_gets_one_line():
    url = f"postgres://user:hunter2@127.0.0.1:{free_port()}/db"
    done = manage("serve", "--port", str(free_port()), DATABASE_URL=url)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Check DATABASE_URL" in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.once
def test_on_a_terminal_the_first_credentials_are_shown_and_ctrl_c_stops_everything():
    port, (screen, terminal), shown = free_port(), pty.openpty(), bytearray()
    command = [*PROGRAM, "serve", "--port", str(port)]
    with subprocess.Popen(
        command, env=environment(), stdout=terminal, stderr=terminal, start_new_session=True
    ) as server:
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http:
                wait_until(lambda: is_ready(http), 120)
        finally:
            os.killpg(server.pid, signal.SIGINT)
    while select.select([screen], [], [], 0)[0]:
        shown += os.read(screen, 10_000)
    assert server.returncode == 0
    assert re.search(rb"Password: \w{20}.*claude mcp add .*/mcp .*wmcp_\w{40}", shown, re.DOTALL)
    assert b'"event"' not in shown
    with pytest.raises(ProcessLookupError):
        os.killpg(server.pid, 0)


@pytest.mark.once
def test_the_data_folder_may_be_a_relative_path(serve):
    home = settings.WEATHERMCP_HOME
    server = serve("--only", "web", cwd=home.parent, WEATHERMCP_HOME=home.name, DATABASE_URL="")
    assert server.ready().http.get("/").status_code == 200
    assert not (home / home.name).exists()


def test_doctor_says_what_to_mend(upstreams):
    assert manage("doctor", "--demo").returncode == 0
    upstreams["nws"].fault = "error"
    done = manage(
        "doctor", CELERY_BROKER_URL=f"redis://127.0.0.1:{free_port()}", MCP_API_KEY="short"
    )
    assert done.returncode == 1
    assert re.findall(r"^FAIL .*\b([A-Z_]+_URL)", done.stdout, re.MULTILINE) == [
        "CELERY_BROKER_URL",
        "NWS_URL",
    ]
    assert re.findall(r"^warn +Settings: (\w+)", done.stdout, re.MULTILINE) == [
        "OPERATOR_CONTACT",
        "MCP_API_KEY",
    ]


def test_stdio_prints_only_protocol_and_a_slow_call_blocks_no_other(upstreams, tmp_path):
    upstreams["open_meteo_forecast"].delay = 1
    hello = message("initialize", {"protocolVersion": "2025-06-18", "clientInfo": {"name": "desk"}})
    slow, quick = message("tools/call", LONDON), message("server/discover", revision=MODERN)
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    done = manage(
        "stdio", stdin=lines(hello, notification, "", slow, "{", "x" * 600_000, quick), cwd=tmp_path
    )
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, len(replies), replies[-1]["id"]) == (0, 5, slow["id"])
    assert sorted(each["error"]["code"] for each in replies if "error" in each) == [-32700, -32600]
    assert Record.objects.get(tool="get_weather").key_name == "local (stdio)"
    assert not list(tmp_path.iterdir())


@pytest.mark.drill
@pytest.mark.once
def test_stdio_makes_its_data_on_first_use_and_takes_scopes(new_install):
    calls = [message("tools/call", {"name": "vector-store-create"}), message("tools/call", LONDON)]
    done = manage(
        "stdio", "--demo", "--scope", "vector_stores:write", stdin=lines(*calls), **new_install
    )
    results = {each["id"]: each["result"] for each in map(json.loads, done.stdout.splitlines())}
    assert results[calls[0]["id"]]["structuredContent"]["simulated"] is True
    assert "weather scope" in results[calls[1]["id"]]["content"][0]["text"]


@pytest.mark.once
def test_a_relay_to_nowhere_answers_each_request_with_an_error():
    ping = message("ping")
    done = manage(
        "stdio",
        "--url",
        f"http://127.0.0.1:{free_port()}/mcp",
        stdin=lines(ping, {"jsonrpc": "2.0", "method": "x"}),
    )
    reply = json.loads(done.stdout)
    assert (reply["id"], reply["error"]["code"]) == (ping["id"], -32603)


def exported_record(**env):
    record = json.loads(manage("history", "export", **env).stdout)
    return record | {"time": datetime.fromisoformat(record["time"])}


@pytest.mark.drill
@pytest.mark.once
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


@pytest.mark.drill
@pytest.mark.once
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
