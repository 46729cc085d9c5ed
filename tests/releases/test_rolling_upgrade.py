"""A released node and a new one on one PostgreSQL, as while machines are upgraded in turn."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from tests.harness.needs import need
from tests.harness.processes import PROGRAM
from tests.harness.programs import Postgres, postgres_programs, wait_until
from tests.releases import clock, compare, console, databases, reading
from tests.releases.installs import ENVIRONMENT_KEY, Install
from tests.releases.scenario import failing

pytestmark = [pytest.mark.drill, pytest.mark.once]  # It brings its own PostgreSQL.

PASSWORD = "made-up password"
PAST_EVERY_RETENTION = 400 * 86_400
NEWLY_COVERED = 'get_alerts {"city": "London"}'


@pytest.fixture
def postgres():
    need(postgres_programs(), "PostgreSQL")
    with closing(Postgres()) as server:
        yield server


# One test, because each step needs the database as the steps before it left it.
def test_a_released_node_works_beside_a_new_one(release, postgres, upstreams, tmp_path):
    need((release.venv / "installed").exists(), "bin/install-releases")
    plan, offered = release.read("postgresql.json.gz")["plan"], release.read("offer.json")
    questions, tasks = plan["questions"], offered["tasks"]
    shared = databases.empty_data(tmp_path / "old", postgres) | {
        "SECRET_KEY": plan["secret_key"],
        "OPEN_METEO_API_KEY": "made-up",  # The free tier's minute never ends on a stopped clock.
    }
    new_home = databases.empty_data(tmp_path / "new")["WEATHERMCP_HOME"]
    old, new = (
        Install(release.program, shared),
        Install(PROGRAM, shared | {"WEATHERMCP_HOME": new_home}),
    )
    replies = []

    with clock.stopped_at(plan["time"]), ExitStack() as running:

        def start(install):
            server = running.enter_context(install.serving())
            server.http.event_hooks["response"].append(replies.append)
            return server

        old_node = start(old)
        ask(old_node, questions[::2])
        check_recording_goes_on_during_the_migration(new, old_node)
        new_node = start(new)

        # The new node is the first to store the other half.
        new_answers = ask(new_node, questions)
        assert_same(ask(old_node, questions), new_answers)

        for maker, first, second in ((old, old_node, new_node), (new, new_node, old_node)):
            check_limits_are_shared(maker, first, second)
            check_revocation_reaches_both(maker, first, second)
            check_vector_stores(first, second)
        check_logins_are_shared(new, old_node, new_node, plan["pages"])

        for install in (old, new, old):
            install.run_tasks(tasks)
        for install in (old, new):
            check_one_record_a_reply(install, replies)

        with clock.stopped_at(plan["time"] + PAST_EVERY_RETENTION):
            old.run_tasks(name for name in tasks if "prune" in name)
        assert not databases.rows(shared, "history_record")
        replies.clear()

        old_node.stop()
        restarted = start(old)
        assert_same(ask(restarted, questions), new_answers)
        assert_same(new_answers, ask(new_node, questions))
        check_one_record_a_reply(new, replies)

        with failing(upstreams):
            for node in (restarted, new_node):
                assert node.client(ENVIRONMENT_KEY).answer("get_weather", city="London")["current"]
        for node in (old_node, restarted, new_node):
            assert "Traceback" not in node.log


def ask(node, questions):
    answers = reading.answers(node.client(ENVIRONMENT_KEY), questions)
    assert not [each for each in answers.values() if "unavailable" in each.get("refusal", "")]
    return answers


def assert_same(released, today):
    if (was := released[NEWLY_COVERED])["status"] == "not_covered":
        released = released | {
            NEWLY_COVERED: {"place": was["place"], "source": {"provider": "meteoalarm"}}
        }
    losses = list(compare.changed_values(released, today))
    assert not losses, "\n".join(losses)


def status_of(node, key):
    return node.client(key).call("get_weather", city="London").status_code


def check_recording_goes_on_during_the_migration(new, old_node):
    """Even while the migration waits for a long query, such as a backup, on whichever table."""
    wanted = "SELECT relation::regclass::text FROM pg_locks WHERE NOT granted AND relation > 0"
    with ThreadPoolExecutor() as pool, ExitStack() as backups:
        node = backups.enter_context(databases.connect(new.settings))
        node.execute("SET lock_timeout = '5s'")
        tables = node.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        backup_of = {}
        for (table,) in tables.fetchall():
            backup_of[table] = backups.enter_context(databases.connect(new.settings))
            backup_of[table].execute(f"BEGIN; LOCK {table} IN ACCESS SHARE MODE")
        every_table = ", ".join(backup_of)

        migration = pool.submit(new.run, "keys", "list")
        while True:
            found = wait_until(lambda: migration.done() or node.execute(wanted).fetchone(), 120)
            if migration.done():
                break
            if found[0] in backup_of:
                node.execute(f"BEGIN; LOCK {every_table} IN ACCESS SHARE MODE; COMMIT")
                assert status_of(old_node, ENVIRONMENT_KEY) == 200
                backup_of.pop(found[0]).close()
        migration.result()
    assert "history_record" not in backup_of


def check_limits_are_shared(maker, first, second):
    for limit in ("--per-minute", "--per-day"):
        key = maker.run("keys", "create", f"{first.port}{limit}", limit, "4").strip()
        assert [status_of(node, key) for node in (first, second) * 3] == [200] * 4 + [429] * 2


def check_revocation_reaches_both(revoker, *nodes):
    name = f"revoked-{nodes[0].port}"
    key = revoker.run("keys", "create", name).strip()
    assert [status_of(node, key) for node in nodes] == [200, 200]  # Now both remember it.
    revoker.run("keys", "revoke", name)
    wait_until(lambda: [status_of(node, key) for node in nodes] == [401, 401], seconds=2)


def check_vector_stores(first, second):
    store = first.client(ENVIRONMENT_KEY).answer("vector-store-create", name="Notes")
    gone = second.client(ENVIRONMENT_KEY).answer("vector-store-delete", vector_store_id=store["id"])
    assert gone["deleted"]


def check_logins_are_shared(new, old_node, new_node, pages):
    """And each console can list the rows that the other version stored."""
    new.python(
        "from django.contrib.auth.models import User\n"
        f"User.objects.create_superuser('boss', password={PASSWORD!r})"
    )
    lists = [path for path in pages if path.startswith("/admin/") and path.count("/") == 4]
    assert lists
    for first, second in ((old_node, new_node), (new_node, old_node)):
        with console.browser(second, console.log_in(first, "boss", PASSWORD)) as boss:
            statuses = {path: console.visit(boss, path) for path in ("/admin/", "/health", *lists)}
        assert statuses == dict.fromkeys(statuses, 200)


def check_one_record_a_reply(reader, replies):
    records = map(json.loads, reader.run("history", "export").splitlines())
    recorded = Counter(record["request_id"] for record in records)
    sent = Counter(each.headers["X-Request-ID"] for each in replies if each.url.path == "/mcp")
    assert sent
    assert recorded == sent
