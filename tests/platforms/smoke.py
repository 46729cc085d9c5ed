"""Uses an installed weathermcp as a new user would, on any system, with simulated upstreams.

Run it with the Python that weathermcp is installed in, which has the two packages that it imports.
bin/check-windows does so under Wine.
"""

import csv
import io
import json
import os
import re
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

PROGRAM = Path(sysconfig.get_path("scripts"), "weathermcp")
IS_WINDOWS = sys.platform == "win32"
TIMEOUT = 240  # Wine is slow.
STOP_SECONDS = 15  # Less than the wait after which `serve` kills a process that hangs.
CITY = "Łódź"  # Windows' western code page cannot hold it.
CALLS = {
    "get_weather": {"city": CITY},
    "get_forecast": {"city": "Leeds", "start": "tomorrow"},
    "get_weather_history": {"city": "London", "start": "1952-12-05"},
    "get_climate": {"city": "London"},
    "get_sun_and_moon": {"city": "Houston", "start": "1969-07-20"},
    "get_air_quality": {"city": "Delhi"},
    "get_observations": {"city": "Chicago"},
    "get_alerts": {"city": "Berlin"},
    "find_place": {"query": "Springfield"},
}
OTHER_CALLS = {
    "get_exchange_rate": {"from_currency": "EUR", "to_currency": "USD"},
    "get_news": {},
    "get_soccer_matches": {"team": "Arsenal"},
}


def passed(what):
    print(f"ok  {what}", flush=True)


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Still waiting for {what}."
        time.sleep(0.5)
    return found


def command(*arguments):
    """Run a command with its output in a pipe, and return that."""
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, timeout=TIMEOUT)
    assert done.returncode == 0, (arguments, done.stdout, done.stderr.decode(errors="replace"))
    return done.stdout.decode()


def check_stdio(calls, *arguments, **variables):
    """Make each call and wait for its answer, with stdin held open as a client holds it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [PROGRAM, "stdio", *arguments], env=os.environ | variables, stderr=log, **pipes
        ) as process,
    ):

        def logged():
            log.seek(0)
            return log.read().decode(errors="replace")

        def ask(method, **params):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            process.stdin.write(json.dumps(message, ensure_ascii=False).encode() + b"\r\n")
            process.stdin.flush()
            line = process.stdout.readline()
            assert line.endswith(b"}\n"), (line, logged())
            result = json.loads(line).get("result")
            assert result, (line, logged())
            assert not result.get("isError"), (line, logged())
            return result

        client = {"name": "smoke", "version": "1"}
        ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        assert calls.keys() <= {tool["name"] for tool in ask("tools/list")["tools"]}
        answers = {
            name: ask("tools/call", name=name, arguments=values)["structuredContent"]
            for name, values in calls.items()
        }
        assert answers["get_weather"]["place"]["name"] == CITY
        process.stdin.close()
        assert process.wait(TIMEOUT) == 0, logged()
        assert "Traceback" not in logged(), logged()


@contextmanager
def serving(folder):
    """Run `serve --demo` until the block has stopped it, and check that it leaves nothing."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = folder / "serve.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            [PROGRAM, "serve", "--demo", "--port", str(port)],
            stdout=output,
            stderr=output,
            start_new_session=True,  # Windows ignores this.
        )

    def is_serving():
        assert server.poll() is None
        return b"Serving at" in log.read_bytes()

    processes = [psutil.Process(server.pid)]
    try:
        wait_until(is_serving, "the server")
        processes += processes[0].children(recursive=True)
        assert len(processes) >= 3  # The supervisor, the web server and the worker.
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=TIMEOUT, trust_env=False
        ) as http:
            assert http.get("/readyz").status_code == 200
            yield server, http
        wait_until(lambda: not any(map(is_running, processes)), "every process to end")
        with socket.socket() as probe:
            assert probe.connect_ex(("127.0.0.1", port)), "The port still answers."
        assert b"Traceback" not in log.read_bytes()
    except BaseException:
        print(log.read_text("ascii", "backslashreplace"))
        with suppress(psutil.Error):
            processes += processes[0].children(recursive=True)
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        raise
    finally:
        server.wait(TIMEOUT)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def press_ctrl_c(server):
    if IS_WINDOWS:  # It reaches every process on the console, and this one must go on.
        signal.signal(signal.SIGINT, lambda *_: None)
        os.kill(0, signal.CTRL_C_EVENT)
    else:
        os.killpg(server.pid, signal.SIGINT)


def check_console(http, password):
    assert "csrftoken" in http.get("/admin/login/").cookies
    form = {"username": "admin", "password": password}
    form["csrfmiddlewaretoken"] = http.cookies["csrftoken"]
    assert http.post("/admin/login/", data=form).status_code == 302
    dashboard = http.get("/admin/", follow_redirects=True).text
    tabs = set(re.findall(r'href="(/(?:admin|static)/[^"?]+)"', dashboard))
    pages = {path: http.get(path, follow_redirects=True) for path in ("/", *tabs)}
    assert "/static/console/theme.css" in pages
    assert not {path: page for path, page in pages.items() if page.status_code != 200}
    assert any(CITY in page.text for page in pages.values())


def worker_is_up(http):
    report = http.get("/health", headers={"Accept": "application/json"}).json()
    return report["checks"]["background"]["status"] == "ok"


def check_commands(folder):
    exported = command("history", "export", "--format", "csv")
    assert "\r\r" not in exported
    assert any(CITY in row["arguments"] for row in csv.DictReader(io.StringIO(exported)))
    command("dumpdata", "history.record", "--format", "jsonl", "--output", folder / "data.jsonl")
    command("loaddata", folder / "data.jsonl")
    assert command("history", "export", "--format", "csv") == exported


def main(folder):
    home = folder / "données 天気 #1"
    os.environ |= {"WEATHERMCP_HOME": str(home), "HEALTH_INTERVAL_SECONDS": "5"}
    os.chdir(folder.parent)  # A checkout's modules must not stand in for the installed ones.
    print(f"Python {sys.version.split()[0]} on {sys.platform}", flush=True)

    scopes = [f"--scope={scope}" for scope in ("weather", "finance", "news", "sports")]
    check_stdio(CALLS | OTHER_CALLS, "--demo", *scopes)
    passed(f"stdio --demo on an empty data folder, and {len(CALLS | OTHER_CALLS)} tools")

    with serving(folder) as (server, http):
        shown = dict(re.findall(r"(.+): +(\S+)", (home / "first-start.txt").read_text("utf-8")))
        url = str(http.base_url.join("/mcp"))
        check_stdio(CALLS, "--url", url, WEATHERMCP_KEY=shown["API key"])
        passed("serve --demo, and stdio --url to it")
        check_console(http, shown["Password"])
        assert shown["Password"] not in (home / "first-start.txt").read_text("utf-8")
        passed("signing in, and the console's pages")
        wait_until(lambda: worker_is_up(http), "the worker's first task")
        passed("the worker runs its tasks")
        press_ctrl_c(server)
        assert server.wait(STOP_SECONDS) == 0
    passed("Ctrl+C stops serve, and leaves no process")

    with serving(folder) as (server, http):
        server.kill()
    passed("a killed serve leaves no process")

    check_commands(folder)
    passed("history export, dumpdata and loaddata keep foreign letters")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="weathermcp-") as name:
        main(Path(name))
