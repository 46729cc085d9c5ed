"""Faults under load, against real processes."""

import gzip
import json
import re
import resource
import socket
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import repeat
from pathlib import Path

import httpx
import pytest
from django.conf import settings
from django.db import connection
from django.db.models import Sum

from tests.harness.client import message
from tests.harness.history import counted
from tests.harness.needs import need
from tests.harness.processes import manage
from tests.harness.programs import wait_until
from tools.vector_stores import simulator as openai_simulator
from weathermcp.history import usage
from weathermcp.history.models import Record
from weathermcp.keys import issuing
from weathermcp.keys.limits import MAX_OPEN_REQUESTS
from weathermcp.keys.models import ApiKey
from weathermcp.simulation import Response
from weathermcp.storage.connections import release

pytestmark = pytest.mark.drill

WEB = ("--only", "web")
MB = 1024 * 1024


@contextmanager
def load(client, callers=8, may_drop=lambda: False):
    """Calls for London until the block ends, or a minute has passed. Yields the growing replies.

    A connection that is dropped fails the test, unless `may_drop()` is true by then.
    """
    replies, dropped, stopping, deadline = [], [], threading.Event(), time.monotonic() + 60

    def call():
        while not stopping.is_set() and time.monotonic() < deadline:
            try:
                replies.append(client.call("get_weather", city="London"))
            except httpx.TransportError as error:
                if not may_drop():
                    dropped.append(error)

    with ThreadPoolExecutor(callers) as pool:
        running = [pool.submit(call) for _ in range(callers)]
        try:
            wait_until(lambda: len(replies) > 100)
            yield replies
        finally:
            stopping.set()
    for each in running:
        each.result()
    assert dropped == []


def ids(replies, status=None):
    return {
        reply.headers["X-Request-ID"] for reply in replies if status in (None, reply.status_code)
    }


def recorded(**conditions):
    return set(Record.objects.filter(**conditions).values_list("request_id", flat=True))


def see_an_outage(server, replies, start, end):
    release()
    start()
    try:
        wait_until(lambda: ids(replies, 503))
        assert server.http.get("/healthz").status_code == 200
        assert [server.http.get(path).status_code for path in ("/readyz", "/health")] == [503] * 2
    finally:
        end()
    served = len(ids(replies, 200))
    wait_until(lambda: len(ids(replies, 200)) > served + 50)


def assert_clear_errors_and_no_answer_lost(replies):
    assert {reply.status_code for reply in replies} == {200, 503}
    for reply in replies:
        if reply.status_code == 503:
            assert reply.headers["Retry-After"]
            assert "database" in reply.json()["error"]["message"]
    wait_until(lambda: ids(replies, 200) == recorded(outcome="ok"))


def test_after_kill_9_every_reply_has_its_record_and_the_totals_agree(serve, make_key):
    server, killing = serve(*WEB).ready(), threading.Event()
    with load(server.client(make_key()), callers=16, may_drop=killing.is_set) as replies:
        killing.set()
        server.kill()
    assert ids(replies) <= recorded(outcome="ok")

    def totals_agree():
        """PostgreSQL may still be finishing the last commit that it was sent."""
        return [counted(each) for each in ("outcome", "tool")] == [
            {name: Record.objects.count()} for name in ("ok", "get_weather")
        ] and sum(counted("place").values()) == Record.objects.count()

    wait_until(totals_agree, 5)


def test_on_sigterm_calls_in_flight_finish(serve, make_key, upstreams):
    upstreams["open_meteo_forecast"].delay = 2
    server = serve(*WEB).ready()
    client = server.client(make_key())
    with ThreadPoolExecutor() as pool:
        calls = [
            pool.submit(client.answer, "get_weather", latitude=n, longitude=0) for n in range(3)
        ]
        wait_until(
            lambda: (
                sum(
                    call.query["latitude"].count(",") + 1
                    for call in list(upstreams["open_meteo_forecast"].calls)
                )
                == 3
            )
        )
        server.process.terminate()
        assert [call.result()["source"]["provider"] for call in calls] == ["open-meteo"] * 3
    assert server.process.wait(40) == 0


def test_the_database_going_away_under_load(serve, make_key, upstreams):
    server = serve(*WEB, HEALTH_INTERVAL_SECONDS=1).ready()
    client = server.client(make_key())
    if connection.vendor == "postgresql":
        with load(client) as replies:
            see_an_outage(server, replies, settings.POSTGRES.stop, settings.POSTGRES.start)
        release()
        settings.POSTGRES.stop()
        settings.POSTGRES.start()
        replies.append(client.call("get_weather", city="Oslo"))
        assert replies[-1].status_code == 200  # The very next call.
        wait_until(lambda: "database" in [each["check"] for each in server.health()["incidents"]])
    else:
        with (
            closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=30)) as other,
            load(client) as replies,
        ):
            see_an_outage(server, replies, lambda: other.execute("BEGIN IMMEDIATE"), other.rollback)
    assert_clear_errors_and_no_answer_lost(replies)
    wait_until(lambda: ids(replies) == recorded())


@pytest.mark.once
def test_sqlite_running_out_of_space(serve, make_key):
    """A limit on the process's file size stands in for a full disk: either way, writes fail."""
    need(hasattr(resource, "prlimit"), "Linux")
    server = serve(*WEB).ready()
    (worker,) = server.web_workers()

    def limit(size):
        resource.prlimit(worker, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with load(server.client(make_key())) as replies:
        see_an_outage(server, replies, lambda: limit(1), lambda: limit(resource.RLIM_INFINITY))
    assert_clear_errors_and_no_answer_lost(replies)
    # The spool is on the same disk, so the refusals could only be counted.
    outcomes = usage.all_time().filter(dimension="outcome")
    wait_until(lambda: outcomes.aggregate(all=Sum("calls"))["all"] == len(replies))


@pytest.mark.once
def test_a_change_made_outside_is_reported_even_if_the_database_then_fails(
    serve, make_key, upstreams
):
    server = serve(*WEB, OPENAI_API_KEY="sk-made-up").ready()
    client = server.client(make_key(scopes=["vector_stores:write"]))
    with closing(
        sqlite3.connect(connection.settings_dict["NAME"], check_same_thread=False)
    ) as other:

        def lock_and_respond(call):
            other.execute("BEGIN IMMEDIATE")
            return openai_simulator.respond(call)

        upstreams["openai"].handler = lock_and_respond
        assert client.answer("vector-store-create", name="kept")["name"] == "kept"
        assert server.health()["spool"]["records"] == 1
    wait_until(lambda: recorded(outcome="ok"))


@pytest.mark.usefixtures("far_from_midnight")
def test_two_nodes_share_limits_fetches_and_revocations(serve, make_key, upstreams):
    nodes = [node.ready() for node in (serve(*WEB), serve(*WEB, "--workers", "2"))]
    upstreams["open_meteo_forecast"].delay = 0.5
    clients = [node.client(key) for key in [make_key("shared")] for node in nodes]
    with ThreadPoolExecutor(60) as pool:
        list(pool.map(lambda n: clients[n % 2].answer("get_weather", city="Lima"), range(60)))
    assert [
        len(upstreams[name].calls) for name in ("open_meteo_forecast", "open_meteo_geocoding")
    ] == [1, 1]

    for callers in (1, 8):
        limited = [node.client(key) for key in [make_key(per_day=40)] for node in nodes]
        with ThreadPoolExecutor(callers) as pool:
            replies = list(
                pool.map(lambda client: client.call("get_weather", city="Lima"), limited * 50)
            )
        assert 40 <= len(ids(replies, 200)) <= 40 + callers - 1

    scraper = {"X-API-Key": make_key(scopes=["metrics"])}
    totals = {
        re.search(
            r'requests_total{outcome="ok"} (\S+)', node.http.get("/metrics", headers=scraper).text
        )[1]
        for node in nodes
    }
    assert totals == {f"{len(recorded(outcome='ok')):.1f}"}

    issuing.revoke(ApiKey.objects.get(name="shared"))
    time.sleep(2)
    assert {client.rpc("ping").status_code for client in clients * 5} == {401}


def test_nodes_that_start_together_migrate_once_and_make_one_admin(serve, new_install, tmp_path):
    # On PostgreSQL, nodes share nothing but the database.
    homes = [
        new_install["WEATHERMCP_HOME"],
        tmp_path if new_install["DATABASE_URL"] else new_install["WEATHERMCP_HOME"],
    ]
    nodes = [serve(*WEB, **new_install | {"WEATHERMCP_HOME": home}) for home in homes]
    assert sorted("first-start.txt" in node.ready().log for node in nodes) == [False, True]
    assert manage("keys", "list", **new_install).stdout.count("first-key") == 1


@pytest.mark.once
def test_slow_and_idle_connections_starve_no_other_key(serve, make_key):
    server = serve(*WEB).ready()
    greedy, polite = make_key(), server.client(make_key())
    post = "POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n{}\r\n{{"
    form = f"Content-Type: application/x-www-form-urlencoded\r\nCookie: csrftoken={'a' * 32}\r\n"
    with_key, login = post.format(f"/mcp/{greedy}", ""), post.format("/admin/login/", form)
    keyless = [post.format("/mcp", ""), login, "POST /mcp HTTP/1.1\r\nHo", ""]
    with ExitStack() as stack:

        def stall(*openings):
            for opening in openings:
                stalled = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                stalled.sendall(opening.encode())

        def is_full():
            stall(with_key, login)  # An earlier probe may have held the last place for a moment.
            probes = server.client(greedy).rpc("ping"), server.http.post("/admin/login/")
            return [probe.status_code for probe in probes] == [429, 503]

        stall(*[with_key] * MAX_OPEN_REQUESTS, *keyless * 100)
        wait_until(is_full, 10)
        assert polite.answer("get_weather", city="London")["place"]["name"] == "London"
    wait_until(lambda: server.client(greedy).rpc("ping").status_code == 200)


@pytest.mark.once
def test_a_chunked_body_is_served(serve, make_key):
    client = serve(*WEB).ready().client(make_key())
    body = json.dumps(message("ping")).encode()
    assert client.post(content=iter([body[:9], body[9:]])).json()["result"] == {}
    assert client.post(content=iter([b" " * 1024] * 257)).status_code == 413


@pytest.mark.once
def test_size_limits_hold_under_a_cap_on_memory(serve, make_key, upstreams):
    need(hasattr(resource, "prlimit"), "Linux")
    server = serve(*WEB).ready()
    client, (worker,) = server.client(make_key()), server.web_workers()
    client.answer("get_weather", city="London")
    in_use = int(Path(f"/proc/{worker}/statm").read_text().split()[5]) * resource.getpagesize()
    resource.prlimit(worker, resource.RLIMIT_DATA, (in_use + 50 * MB, resource.RLIM_INFINITY))

    for headers in ({}, {"Content-Length": str(1000 * MB)}):
        with suppress(httpx.TransportError):  # The server may hang up on the rest.
            client.post(content=repeat(b" " * MB, 1000), headers=headers)
    wait_until(lambda: len(recorded(status=413)) == 2)
    assert "32 levels" in client.post(content=b"[" * 250_000).json()["error"]["message"]
    assert "20 messages" in client.post([{}] * 60_000).json()["error"]["message"]
    assert "200 characters" in client.refusal("get_weather", city="x" * 250_000)
    bomb = Response(gzip.compress(b" " * 100 * MB, 1), headers={"Content-Encoding": "gzip"})
    upstreams["open_meteo_marine"].script = [bomb, "huge"]
    for city in ("Biarritz", "Nice"):
        assert "too large" in client.refusal("get_marine", city=city)
    assert server.web_workers() == [worker]


@pytest.mark.once
def test_upstreams_that_misbehave_under_load(serve, make_key, upstreams):
    server = serve(*WEB, OPEN_METEO_API_KEY="made-up-paid-key").ready()
    client = server.client(make_key())
    questions = {
        "get_weather": "did not answer in time",
        "get_air_quality": "did not answer in time",
        "get_marine": "too large",
        "get_alerts": "No weather alerts",
    }
    with load(client, callers=2) as replies, ThreadPoolExecutor() as pool:
        upstreams["open_meteo_forecast"].fault = "hang"
        upstreams["met_norway"].fault = "trickle"
        upstreams["open_meteo_air_quality"].fault = "trickle-headers"
        upstreams["open_meteo_marine"].fault = "huge"
        upstreams["nws"].script = ["error", "drop", Response({"features": []})]
        results = pool.map(lambda tool: client.result(tool, city="Miami"), questions)
        for result, expected in zip(results, questions.values(), strict=True):
            assert expected in result["content"][0]["text"]
    assert ids(replies) <= recorded(outcome="ok")
    assert len(recorded(unanswered=True)) == 3
