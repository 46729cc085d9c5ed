"""The `serve` command: its flags, its output, and how it stops."""

import os
import pty
import re
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
from django.conf import settings
from django.core.management import ManagementUtility

from tests.harness.client import message
from tests.harness.needs import need
from tests.harness.processes import PROGRAM, ROOT, environment, is_ready, manage
from tests.harness.programs import free_port, is_listening, is_running, wait_until
from weathermcp import __version__
from weathermcp.upstream.models import Observation

pytestmark = pytest.mark.once


@pytest.mark.drill
def test_a_taken_port_gets_one_line():
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        done = manage("serve", "--port", str(taken.getsockname()[1]))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "already in use" in done.stderr


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("stdio --url http://127.0.0.1:9/mcp --demo", "the server decides"),
        ("stdio --url 127.0.0.1:9/mcp", "must start with http"),
    ],
)
def test_a_bad_flag_gets_one_line(command, advice, capsys):
    with pytest.raises(SystemExit, match="1"):
        ManagementUtility(["weathermcp", *command.split()]).execute()
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert advice in printed.err


@pytest.mark.parametrize(
    ("flags", "advice"), [("--workers 0", "1 or more"), ("--port 65536", "from 1 to 65535")]
)
def test_a_bad_flag_of_serve_gets_one_line(flags, advice):
    done = manage("serve", *flags.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert advice in done.stderr


def test_an_argument_that_is_not_utf8_gets_one_line():
    done = manage("second-factor", "remove", "café".encode("latin-1"), PYTHONUTF8=1)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "not UTF-8" in done.stderr


def test_the_version_is_ours_and_not_djangos():
    assert manage("--version").stdout == f"{__version__}\n"


def test_the_help_explains_each_of_our_commands_and_leaves_out_djangos():
    lines = [line.split(maxsplit=1) for line in manage("--help").stdout.splitlines()[2:-2]]
    assert [name for name, _ in lines] == [
        *("backup", "changepassword", "channels", "doctor", "history", "keys", "places"),
        *("preferences", "restore", "second-factor", "serve", "stdio"),
    ]
    assert {"serve", "migrate"} <= set(manage("help", "--commands").stdout.split())


@pytest.mark.drill
def test_a_web_process_that_dies_is_replaced_and_one_that_keeps_dying_ends_serve(serve, make_key):
    server = serve("--only", "web", "--demo").ready()
    wait_until(lambda: "Serving at" in server.log)
    os.kill(first := server.pid_of("web"), signal.SIGKILL)
    wait_until(lambda: server.pid_of("web") != first, 60)
    # The demo's simulator died with it, and has come back too.
    assert server.ready().client(make_key()).answer("get_weather", city="London")
    server.http.close()
    supervisor = psutil.Process(server.process.pid)

    def kill_its_children():
        for web in supervisor.children():
            with suppress(psutil.NoSuchProcess):
                web.kill()

    wait_until(lambda: server.process.poll() is not None or kill_its_children())
    assert server.process.wait(60) == 1
    assert "The web server stopped" in server.log


@pytest.mark.drill
def test_under_nohup_a_closed_terminal_does_not_stop_it(serve):
    need(sys.platform == "linux", "Linux")
    server = serve("--only", "web", program=["nohup", *PROGRAM]).ready()
    # The kernel's own list shows it, where sending the signal would need a wait to prove anything.
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    ignored = int(re.search(r"SigIgn:\s+(\w+)", status)[1], 16)
    assert ignored & 1 << (signal.SIGHUP - 1)


@pytest.mark.drill
@pytest.mark.parametrize("flags", ["--workers 2", "--only worker"])
def test_an_unreachable_database_gets_one_line(flags):
    url = f"postgres://user:hunter2@127.0.0.1:{free_port()}/db"
    done = manage("serve", "--port", str(free_port()), *flags.split(), DATABASE_URL=url)
    said = [line for line in done.stderr.splitlines() if '"event":"started"' not in line]
    assert (done.returncode, len(said)) == (1, 1)
    assert "Check DATABASE_URL" in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.drill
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


@pytest.mark.drill
def test_a_first_start_says_what_it_does_and_serving_only_when_it_answers(serve, new_install):
    server = serve("--demo", "--workers", "2", **new_install, MCP_API_KEY=(key := "made-up-key"))
    wait_until(lambda: "Serving at" in server.log, 120)
    assert server.client(key).answer("get_weather", city="London")
    said = [line.split(" ")[:2] for line in server.log.splitlines() if not line.startswith("{")]
    assert sorted(map(" ".join, said)) == [
        *("Keep the", "Preparing the", "Serving at", "Setting up", "Starting weathermcp."),
        *("The admin's", "The demo's"),
    ]


@pytest.mark.drill
def test_spawned_as_on_macos_and_windows_and_with_an_operators_settings(serve, tmp_path):
    (tmp_path / "acme.py").write_text(
        "from weathermcp.settings import *\nPUBLIC_URL = 'http://weather.acme.test'"
    )
    script = "import multiprocessing as m, weathermcp.__main__ as w; m.set_start_method('spawn')"
    (tmp_path / "spawning.py").write_text(f"if __name__ == '__main__': {script}; w.main()")
    (cwd := tmp_path / "downloads").mkdir()
    for name in ("selectors", "celery", "kombu"):
        (cwd / f"{name}.py").write_text("raise SystemExit('The working folder was imported.')")
    server = serve(
        program=[sys.executable, tmp_path / "spawning.py"],
        cwd=cwd,
        PYTHONPATH=os.pathsep.join(map(str, (ROOT, tmp_path))),
        DJANGO_SETTINGS_MODULE="acme",
    )
    wait_until(lambda: "Serving at http://weather.acme.test" in server.log, 120)
    assert f" port {server.port}." in server.log
    wait_until(lambda: server.health()["checks"]["background"]["status"] == "ok", 60)
    assert server.stop() == 0


@pytest.mark.drill
def test_the_data_folder_may_be_a_relative_path(serve):
    home = settings.WEATHERMCP_HOME
    server = serve("--only", "web", cwd=home.parent, WEATHERMCP_HOME=home.name, DATABASE_URL="")
    assert server.ready().http.get("/").status_code == 200
    assert not (home / home.name).exists()


@pytest.mark.drill
def test_a_log_that_nobody_reads_holds_up_no_call(serve, make_key):
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb", buffering=0) as log, os.fdopen(writing, "wb") as stderr:
        server = serve("--only", "web", stderr=stderr).ready()
        client = server.client(make_key())
        # Each has a line of 200 bytes, and a pipe holds 64 KiB.
        calls = [message("tools/call", {"name": "get_weather"})] * 20
        assert {client.post(calls).status_code for _ in range(540)} == {200}
        said = bytearray()
        wait_until(lambda: said.extend(log.read(1 << 20)) or b'"log lines dropped"' in said)
        # Of 10,800 lines, 10,000 waited, and the pipe held some hundreds.
        assert 100 < int(re.search(rb'"lines":([0-9]+)', said)[1]) < 800
        assert {client.post(calls).status_code for _ in range(30)} == {200}
        assert server.stop() == 0


@pytest.mark.drill
def test_kill_9_leaves_no_orphans(serve):
    server = serve("--workers", "2").ready()
    server.pid_of("worker")
    family = psutil.Process(server.process.pid).children(recursive=True)
    assert len(family) >= 3
    server.http.close()
    server.process.kill()
    wait_until(lambda: not any(map(is_running, family)))
    assert not is_listening(server.port)


@pytest.mark.drill
def test_the_demos_health_checks_need_no_web_process(serve):
    """When `serve` stops, a web process ends before the worker's last checks do."""
    server = serve("--demo")
    wait_until(lambda: "Serving at" in server.log, 120)
    web = psutil.Process(server.pid_of("web"))
    web.suspend()
    try:
        probed = Observation.objects.filter(simulated=True, service="open_meteo_forecast")
        assert wait_until(probed.first, 60).failure == ""
    finally:
        web.resume()


@pytest.mark.drill
def test_the_worker_keeps_the_working_folder_and_outlives_a_closed_terminal(serve, tmp_path):
    need(sys.platform == "linux", "Linux")
    server = serve(cwd=tmp_path).ready()
    wait_until(lambda: server.health()["checks"]["background"]["status"] == "ok", 60)
    worker = psutil.Process(server.pid_of("worker"))
    assert (worker.cwd(), list(tmp_path.iterdir())) == (str(tmp_path), [])
    worker.send_signal(signal.SIGHUP)
    status = Path(f"/proc/{worker.pid}/status").read_text()
    for field in ("ShdPnd", "SigBlk"):  # The signal waits, and is not delivered.
        assert int(re.search(rf"{field}:\s+(\w+)", status)[1], 16) & 1 << (signal.SIGHUP - 1)
