"""Real servers whose database fails: what they answer, and that no record is lost."""

import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone

from tests.harness import outages, prepared
from tests.harness.client import message
from tests.harness.processes import manage
from tests.harness.programs import wait_until
from tools.weather.sources.open_meteo import client as open_meteo
from weathermcp.history import spool, usage
from weathermcp.history.models import Record
from weathermcp.keys import issuing, limits
from weathermcp.keys.models import ApiKey
from weathermcp.upstream import budget

pytestmark = pytest.mark.drill

WEB = ("--only", "web")
ON_POSTGRESQL = pytest.mark.postgresql


@pytest.fixture
def home(tmp_path):
    """A data folder of its own, so that this process cannot be the one that empties the spool."""
    return tmp_path


@pytest.fixture
def serve_through_outages(serve, home):
    prepared.link_gazetteer(home)
    return lambda seconds=600, **env: serve(
        *WEB, WEATHERMCP_HOME=home, DATABASE_OUTAGE_SECONDS=seconds, **env
    ).ready()


def statuses(replies):
    return {reply.headers["X-Request-ID"]: reply.status_code for reply in replies}


def calls_by_outcome():
    return {row.value: row.calls for row in usage.ranking(usage.all_time(), "outcome")}


def assert_each_is_recorded_and_counted_once(replies):
    wait_until(lambda: Record.objects.count() >= len(replies))
    assert dict(Record.objects.values_list("request_id", "status")) == statuses(replies)
    assert sum(calls_by_outcome().values()) == len(replies)


def place_of(reply):
    assert "structuredContent" in reply.text, reply.text
    return reply.json()["result"]["structuredContent"]["place"]


def noticed(server):
    return wait_until(lambda: (now := server.health())["checks"]["database"]["detail"] and now)


@pytest.mark.usefixtures("far_from_midnight")
@pytest.mark.parametrize(
    ("outage", "cause"),
    [
        pytest.param(outages.killed, "could not be reached", marks=ON_POSTGRESQL),
        pytest.param(outages.hung, "does not answer", marks=ON_POSTGRESQL),
        pytest.param(outages.read_only, "read-only", marks=ON_POSTGRESQL),
        pytest.param(outages.out_of_connections, "max_connections", marks=ON_POSTGRESQL),
        pytest.param(outages.locked, "locked", marks=pytest.mark.once),
    ],
)
def test_known_keys_are_served_without_the_database(
    serve_through_outages, make_key, upstreams, outage, cause
):
    server = serve_through_outages(OPENAI_API_KEY="sk-made-up")
    known = server.client(make_key(scopes=["weather", "vector_stores:write", "metrics"]))
    limited = server.client(make_key("limited", per_day=3))
    never_seen = server.client(make_key())
    replies = [client.call("get_weather", city="London") for client in (known, limited)]
    with outage():
        refused = [known.call("vector-store-create")]  # Before the process can have noticed.
        replies.append(cached := known.call("get_weather", city="London"))
        new = [known.call("get_weather", city=name) for name in ("Paris, TX", "PHL", "Zermatt")]
        within_limit = [limited.call("get_weather", city="London") for _ in range(3)]
        refused += [
            never_seen.call("get_weather", city="London"),
            server.client("wmcp_made_up").rpc("ping"),
        ]
        health, ready = noticed(server), server.http.get("/readyz")
        metrics = server.http.get("/metrics", headers={"X-API-Key": known.key}).text
    replies += [*new, *within_limit, *refused]

    assert place_of(cached)["name"] == "London"
    assert [(place_of(each)["country_code"], place_of(each)["kind"]) for each in new] == [
        *(("US", "town"), ("US", "airport"), ("CH", "town"))
    ]
    assert [reply.status_code for reply in within_limit] == [200, 200, 429]
    assert [reply.status_code for reply in refused] == [503] * 3
    assert not upstreams["openai"].calls
    assert (health["status"], ready.status_code) == ("degraded", 200)
    assert cause in health["checks"]["database"]["detail"]
    assert health["spool"]["records"] == 10
    assert min(health["spool"]["bytes"], health["spool"]["oldest_age_seconds"] + 1) > 0
    assert "\nweathermcp_spool_records 10.0\n" in metrics

    assert_each_is_recorded_and_counted_once(replies)
    assert sum(limits.used_by([ApiKey.objects.get(name="limited")], "day").values()) == 3
    # Four forecasts over 17 days. London has 22 variables, and the others a 15-minute one too.
    spent = pytest.approx((22 + 3 * 23) / 10 * 17 / 14)
    wait_until(lambda: budget.used(open_meteo.quota())["day"] == spent)
    assert never_seen.answer("get_weather", city="Oslo")["place"]["name"] == "Oslo"
    wait_until(lambda: server.health()["spool"]["records"] == 0)


@pytest.mark.once
def test_revocations_expiry_and_the_setting_all_end_a_keys_service(serve_through_outages, make_key):
    server = serve_through_outages(seconds=12)
    soon = timezone.now() + timedelta(seconds=9)
    keys = [make_key("revoked"), make_key(expires_at=soon), make_key()]
    revoked, expiring, good = clients = list(map(server.client, keys))
    assert [client.rpc("ping").status_code for client in clients] == [200] * 3
    issuing.revoke(ApiKey.objects.get(name="revoked"))
    time.sleep(3)  # With no call, which would make the process look.
    with outages.any_outage():
        noticed(server)
        assert revoked.rpc("ping").status_code == 401
        wait_until(lambda: expiring.rpc("ping").status_code == 401)
        assert timezone.now() > soon
        assert good.rpc("ping").status_code == 200
        wait_until(lambda: good.rpc("ping").status_code == 503)
        assert (server.http.get("/readyz").status_code, server.health()["status"]) == (503, "down")
    wait_until(lambda: good.rpc("ping").status_code == 200)


@pytest.mark.once
@pytest.mark.usefixtures("far_from_midnight")
def test_a_process_takes_a_quarter_of_what_is_left_of_a_quota(
    serve_through_outages, make_key, upstreams
):
    budget.spend(replace(open_meteo.quota(), limits={"day": 10_000}), 9900, budget.LIVE)
    server = serve_through_outages()
    client = server.client(make_key())
    client.rpc("ping")  # It has spent nothing itself.
    with outages.any_outage():
        noticed(server)
        answers = [client.answer("get_weather", city=f"{n},5") for n in range(12)]
    # 100 were left, and a forecast weighs 2.67.
    providers = [answer["source"]["provider"] for answer in answers]
    assert providers == ["open-meteo"] * 9 + ["met-norway"] * 3


def test_after_kill_9_any_process_moves_each_record_exactly_once(
    serve_through_outages, serve, make_key, home
):
    server = serve_through_outages()
    client = server.client(make_key())
    replies = [client.call("get_weather", city="London"), server.client(make_key()).rpc("ping")]
    with outages.any_outage():
        noticed(server)
        # It weighs more than half of what a process allows itself, and there is another key.
        replies.append(client.call("get_climate", city="Hanoi"))
        assert place_of(replies[-1])["name"] == "Hanoi"
        with ThreadPoolExecutor(8) as pool:
            replies += pool.map(lambda _: client.call("get_weather", city="London"), range(120))
        server.kill()
    assert set(statuses(replies).values()) == {200}
    shutil.copy(home / "spool.sqlite3", home / "as it was")
    worker = serve("--only", "worker", WEATHERMCP_HOME=home)
    assert_each_is_recorded_and_counted_once(replies)
    worker.kill()

    # As if the mover had been killed after its commit, and before it had emptied the spool.
    shutil.copy(home / "as it was", home / "spool.sqlite3")
    assert manage("history", "export", WEATHERMCP_HOME=home).stdout.count("\n") == len(replies)
    assert_each_is_recorded_and_counted_once(replies)
    with closing(sqlite3.connect(home / "spool.sqlite3")) as emptied:
        assert emptied.execute("SELECT count(*) FROM spooled").fetchone() == (0,)


@pytest.mark.once
def test_with_a_spool_that_is_full_or_broken_no_answer_leaves(
    serve_through_outages, make_key, home
):
    server = serve_through_outages()
    client = server.client(make_key())
    replies = [client.call("get_weather", city="London")]
    with outages.any_outage():
        replies.append(client.call("get_weather", city="London"))
        with closing(sqlite3.connect(home / "spool.sqlite3", isolation_level=None)) as ballast:
            ballast.execute(
                "CREATE TABLE ballast AS SELECT zeroblob(?)", [spool.MAX_BYTES - 800_000]
            )
            wait_until(
                lambda: (
                    replies.append(client.call("get_weather", city="x" * 9000))
                    or replies[-1].status_code == 503
                )
            )
            assert (home / "spool.sqlite3").stat().st_size <= spool.MAX_BYTES
            assert "nowhere else to record" in replies[-1].json()["error"]["message"]
            assert server.health()["checks"]["spool"]["detail"].startswith("it is full")
            assert server.http.get("/readyz").status_code == 503
            ballast.execute("DROP TABLE ballast")
        replies.append(client.call("get_weather", city="London"))
        assert replies[-1].status_code == 200

        (home / "spool.sqlite3").rename(home / "aside")
        (home / "spool.sqlite3").mkdir()
        replies.append(client.call("get_weather", city="London"))
        assert (replies[-1].status_code, server.health()["status"]) == (503, "down")
        (home / "spool.sqlite3").rmdir()
        (home / "aside").rename(home / "spool.sqlite3")
    answered = {request_id for request_id, status in statuses(replies).items() if status == 200}
    wait_until(lambda: set(Record.objects.values_list("request_id", flat=True)) == answered)
    # The web process counts its two refusals, and `serve` itself may have emptied the spool.
    wait_until(lambda: sum(calls_by_outcome().values()) >= len(replies))
    counted = calls_by_outcome()
    assert (counted["server_error"], sum(counted.values())) == (2, len(replies))


@ON_POSTGRESQL
def test_by_default_a_database_that_hangs_gets_a_prompt_503(serve, make_key, home):
    """The client's timeouts are the promised limits, so a hang fails the test."""
    server = serve(*WEB, WEATHERMCP_HOME=home).ready()
    client = server.client(make_key())
    User.objects.create_superuser("ada", password="a password")
    server.http.get("/admin/login/")
    token = server.http.cookies["csrftoken"]
    server.http.post(
        "/admin/login/",
        data={"username": "ada", "password": "a password", "csrfmiddlewaretoken": token},
    )
    replies = [client.call("get_weather", city="London")]
    server.http.timeout = 15
    with outages.hung(), ThreadPoolExecutor(20) as pool:
        cities = ["London", *(f"{latitude},5" for latitude in range(14))]
        calls = [pool.submit(client.call, "get_weather", city=city) for city in cities]
        pages = [pool.submit(server.http.get, path) for path in ("/health", "/admin/")]
        pages.append(pool.submit(server.http.post, "/accounts/logout/"))
        ready = wait_until(lambda: (r := server.http.get("/readyz", timeout=5)).is_error and r)
        replies += [call.result() for call in calls]
        assert [page.result().status_code for page in pages] == [503] * 3
        assert "does not answer" in ready.text
        assert "15 records are waiting" in server.http.get("/admin/").text
    assert [reply.status_code for reply in replies] == [200] + [503] * 15
    replies.append(client.call("get_weather", city="Oslo"))
    assert replies[-1].status_code == 200
    assert_each_is_recorded_and_counted_once(replies)


@ON_POSTGRESQL
def test_calls_that_queue_for_a_database_that_hangs_are_answered_too(
    serve_through_outages, make_key
):
    """Were each to spend its own 2.5 s on one of four connections, most would run out of time."""
    server = serve_through_outages(OPEN_METEO_API_KEY="made-up-paid-key")
    client = server.client(make_key())
    client.answer("get_weather", city="0,0")
    with outages.hung(), ThreadPoolExecutor(40) as pool:
        answers = pool.map(lambda n: client.answer("get_weather", city=f"{n},5"), range(40))
        assert [answer["place"]["latitude"] for answer in answers] == list(range(40))


@pytest.mark.once
def test_a_batch_waits_for_the_database_only_once(serve, make_key, home):
    server = serve(*WEB, WEATHERMCP_HOME=home).ready()
    client = server.client(make_key())
    client.answer("get_weather", city="0,0")
    calls = ({"name": "get_weather", "arguments": {"city": f"{n},5"}} for n in range(20))
    with outages.any_outage():
        reply = client.post([message("tools/call", call) for call in calls], timeout=15)
    assert (reply.status_code, len(reply.json())) == (503, 20)


@ON_POSTGRESQL
def test_a_commit_that_lands_after_its_caller_was_refused_is_corrected(serve, make_key, home):
    """The writer's connection has just been used, so it sends its batch without a check."""
    server = serve(*WEB, WEATHERMCP_HOME=home).ready()
    client = server.client(make_key())
    replies = [client.rpc("ping") for _ in range(3)]
    with outages.hung():
        replies.append(client.rpc("ping"))
    assert replies[-1].status_code == 503
    wait_until(Record.objects.filter(status=503).exists)
    assert_each_is_recorded_and_counted_once(replies)
    assert calls_by_outcome() == {"ok": 3, "server_error": 1}


@ON_POSTGRESQL
def test_a_command_says_when_no_connection_is_left():
    with outages.out_of_connections():
        done = manage("keys", "list")
    connection.close()
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "too many clients" in done.stderr
    assert "max_connections" in done.stderr


@ON_POSTGRESQL
def test_a_command_names_an_option_that_postgresql_does_not_know():
    done = manage("keys", "list", DATABASE_URL=f"{settings.POSTGRES.url()}?pgbouncer=true")
    assert 'invalid connection option "pgbouncer"' in done.stderr
