"""MCP over stdin and stdout, served locally or relayed."""

import io
import json
import os
import sqlite3
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from filelock import FileLock

from tests.harness.client import MODERN, message
from tests.harness.processes import PROGRAM, environment, manage
from tests.harness.programs import free_port, wait_until
from weathermcp.gateway import stdio
from weathermcp.history.models import Record

LONDON = {"name": "get_weather", "arguments": {"city": "London"}}


def lines(*messages):
    return "".join(
        (each if isinstance(each, str) else json.dumps(each)) + "\n" for each in messages
    )


@contextmanager
def conversation(*flags, **env):
    """Yield `ask`, which sends messages to a running `stdio` and returns its next reply."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [*PROGRAM, "stdio", *flags]
    with subprocess.Popen(command, env=environment(**env), text=True, **pipes) as process:

        def ask(*messages):
            process.stdin.write(lines(*messages))
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        try:
            yield ask
        except BaseException:
            process.kill()
            raise
        unread, _ = process.communicate()
    assert (process.returncode, unread) == (0, "")


def cancellation_of(request):
    params = {"requestId": request["id"]}
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}


def imported_by(*flags, stdin):
    """The modules that a run of `stdio` imports."""
    program = "import sys, weathermcp.__main__ as m; m.main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", program, "stdio", *flags]
    done = subprocess.run(command, env=environment(), input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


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
    after_hello = Record.objects.get(method="notifications/initialized")
    assert (after_hello.client, after_hello.revision) == ("desk", "2025-06-18")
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


@pytest.mark.drill
@pytest.mark.once
def test_stdio_takes_a_tool_list_and_the_scopes_that_it_needs():
    done = manage(
        "stdio", "--tool", "get_news", "--tool", "getWeather", stdin=lines(message("tools/list"))
    )
    listed = json.loads(done.stdout)["result"]["tools"]
    assert [tool["name"] for tool in listed] == ["get_weather", "get_news"]
    refused = manage("stdio", "--scope", "weather", "--tool", "get_news", stdin="")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "get_news needs the news scope" in refused.stderr


@pytest.mark.drill
@pytest.mark.once
def test_the_handshake_and_the_lists_do_not_wait_for_the_set_up(tmp_path):
    lists = ["tools/list", "resources/list", "resources/templates/list", "prompts/list"]
    call = message("tools/call", LONDON)
    with conversation("--demo", WEATHERMCP_HOME=tmp_path, DATABASE_URL="") as ask:
        with FileLock(tmp_path / "startup.lock"):  # The set-up cannot begin without it.
            assert "serverInfo" in ask(call, message("initialize", {}))["result"]
            assert "capabilities" in ask(message("server/discover", revision=MODERN))["result"]
            tools, *others = [ask(message(method))["result"] for method in lists]
            assert "get_weather" in [tool["name"] for tool in tools["tools"]]
            assert all(others)
        answer = ask()
    assert answer["id"] == call["id"]
    assert answer["result"]["structuredContent"]["place"]["name"] == "London"
    with closing(sqlite3.connect(tmp_path / "weathermcp.sqlite3")) as database:
        recorded = database.execute("SELECT method, outcome FROM history_record").fetchall()
    methods = ["tools/call", "initialize", "server/discover", *lists]
    assert sorted(recorded) == sorted((method, "ok") for method in methods)


@pytest.mark.drill
@pytest.mark.once
def test_a_cancelled_request_gets_no_reply_and_keeps_its_record(settings):
    alone, in_a_batch, wanted = (message("tools/call", LONDON) for _ in range(3))
    ping = message("ping")
    with conversation() as ask:
        with FileLock(settings.WEATHERMCP_HOME / "startup.lock"):  # The calls wait for it.
            cancellations = map(cancellation_of, (alone, in_a_batch))
            assert ask(alone, [in_a_batch, wanted], *cancellations, ping)["id"] == ping["id"]
        assert [reply["id"] for reply in ask()] == [wanted["id"]]
        # A cancellation that comes too late does not touch a later request with the same id.
        assert ask(cancellation_of(ping), ping)["id"] == ping["id"]
    assert Record.objects.filter(tool="get_weather").count() == 3


@pytest.mark.drill
@pytest.mark.once
def test_a_failed_set_up_is_named_to_the_caller_and_tried_again(tmp_path):
    database = tmp_path / "later" / "weather.sqlite3"
    with conversation(
        "--demo", WEATHERMCP_HOME=tmp_path, DATABASE_URL=f"sqlite:///{database}"
    ) as ask:
        assert ask(message("tools/list"))["result"]["tools"]
        assert (
            f"{database} cannot be used" in ask(message("tools/call", LONDON))["error"]["message"]
        )
        database.parent.mkdir()
        assert not ask(message("tools/call", LONDON))["result"]["isError"]
    with closing(sqlite3.connect(database)) as stored:
        statuses = stored.execute("SELECT status FROM history_record ORDER BY time").fetchall()
    assert statuses == [(200,), (503,), (200,)]


@pytest.mark.drill
@pytest.mark.once
def test_stdio_that_never_had_its_database_ends_with_the_reason():
    done = manage("stdio", DATABASE_URL=f"postgres://user:hunter2@127.0.0.1:{free_port()}/none")
    assert done.returncode == 1
    assert "Check DATABASE_URL" in done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.drill
@pytest.mark.once
def test_stdio_imports_only_what_it_uses():
    local = imported_by(stdin=lines(message("tools/list")))
    assert "tools.weather.mcp.get_weather" in local
    assert not local & {"celery", "granian", "httpx", "ninja", "psycopg", "weathermcp.console.tabs"}
    relay = imported_by("--url", f"http://127.0.0.1:{free_port()}/mcp", stdin="")
    assert "weathermcp.gateway.stdio" in relay
    assert not relay & {"allauth", "pydantic", "tools", "weathermcp.gateway.exchange"}


@pytest.mark.drill
@pytest.mark.once
def test_a_relay_with_no_key_says_where_to_put_one(serve):
    url = f"{serve('--only', 'web').ready().url}/mcp"
    done = manage("stdio", "--url", url, stdin=lines(message("ping")), WEATHERMCP_KEY="")
    assert "WEATHERMCP_KEY" in json.loads(done.stdout)["error"]["message"]


@pytest.mark.drill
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


@pytest.mark.once
def test_a_line_is_freed_while_stdio_waits_for_the_next(monkeypatch):
    size, (reading, writing), output = 2**20, os.pipe(), io.BytesIO()
    monkeypatch.setattr(stdio.gc, "freeze", lambda: None)
    stdin, client = os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
    with stdin, ThreadPoolExecutor(1) as pool, client:
        monkeypatch.setattr(stdio, "_claim_stdin", lambda: stdin)
        pool.submit(stdio.serve, lambda line: {"id": len(line)}, size, output)
        tracemalloc.start()
        try:
            client.write(b"x" * (size - 1) + b"\n")
            client.flush()
            assert json.loads(wait_until(output.getvalue)) == {"id": size}
            wait_until(lambda: all(t.size < size for t in tracemalloc.take_snapshot().traces), 5)
        finally:
            tracemalloc.stop()
