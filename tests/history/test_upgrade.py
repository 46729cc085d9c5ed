"""The migration that completes the records of version 1.0."""

import signal
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from tests.harness.console import listed
from tests.harness.processes import manage
from weathermcp.history import erasing
from weathermcp.history.models import Record, Topic, UsageRollup
from weathermcp.keys.models import ApiKey

BEFORE = ("history", "0004_receipts")
HISTORY = "/admin/history/record/"
MIDNIGHT = datetime(2026, 12, 24, tzinfo=UTC)
MUMBAI, OSLO = "Mumbai, Maharashtra, India", "Oslo, Norway"

# The third batch has been written, and is not yet committed, when the process is killed.
KILLED_IN_THE_THIRD_BATCH = """
import os, signal
from django.core.management import call_command
from django.db import connection

batches = []

def kill(execute, sql, *arguments):
    result = execute(sql, *arguments)
    if "UPDATE history_record" in sql:
        batches.append(sql)
        if len(batches) == 3:
            os.kill(os.getpid(), signal.SIGKILL)
    return result

with connection.execute_wrapper(kill):
    call_command("migrate", skip_checks=True)
"""


class OldDatabase:
    """The tests' database, taken back to before the migration."""

    def __init__(self):
        executor = MigrationExecutor(connection)
        executor.migrate([BEFORE])
        apps = executor.loader.project_state(BEFORE).apps
        self.records = apps.get_model("history", "Record").objects
        self.totals = apps.get_model("history", "Tally").objects

    def add(self, *records):
        """Store records as version 1.0 did, with null in every later column."""
        usual = {"time": MIDNIGHT + timedelta(hours=10), "method": "tools/call", "outcome": "ok"}
        usual |= {"status": 200, "upstream_ms": 0, "duration_ms": 1, "unanswered": False}
        self.records.bulk_create(self.records.model(**usual | record) for record in records)

    def count(self, dimension, value, label, calls, day=MIDNIGHT):
        self.totals.create(
            **{"span": "day", "starts": day.timestamp(), "dimension": dimension, "value": value},
            **{"label": label, "calls": calls, "errors": 0, "duration_ms": calls},
        )

    def upgrade(self):
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())


@pytest.fixture
def old():
    database = OldDatabase()
    yield database
    database.upgrade()


def test_old_records_can_be_searched_filtered_read_and_erased(old, operator, make_key):
    make_key("alice")
    alice = ApiKey.objects.get()
    cities = '{"cities":["Oslo","Mumbai"]}'
    newer = {"answer": "Sunny.", "provider": "met-norway", "rivals": "{}", "detail": "coarse"}
    newer |= {"used_a_fallback": True, "is_metered": False, "topic_id": 0}
    old.add(
        {"request_id": "bombay", "arguments": '{"city":"Bombay"}', "place": MUMBAI},
        {
            "request_id": "both",
            "arguments": cities,
            "place": f"{MUMBAI}; {OSLO}",
            "key_id": alice.pk,
        },
        {"request_id": "limited", "arguments": '{"city":"São Paulo"}', "outcome": "rate_limited"},
        {"request_id": "erased", "answer": "", "rivals": "", "detail": "erased", "topic_id": 0},
        {"request_id": "newer", "arguments": '{"city":"Oslo"}', **newer},
    )
    last = old.records.latest("id").id
    old.add({"id": last + 2500, "request_id": "after a gap in the ids", "method": "ping"})
    old.count("place", "1275339", MUMBAI, 2)
    old.count("place", "3143244", OSLO, 1)
    old.count("place", "9999999", OSLO, 1, day=MIDNIGHT - timedelta(days=1))  # A namesake.
    old.count("places", f"{MUMBAI}; {OSLO}", f"{MUMBAI}; {OSLO}", 1)

    old.upgrade()

    expected = {
        **{"q=bombay": 1, "q=Mumbai, India": 2, "q=sao paulo": 1, "q=oslo": 1, "q=city": 0},
        **{"place=1275339": 2, "place=3143244": 1, "place=9999999": 0},
        **{"outcome=answered": 3, "slower_than=0": 3, "source=fallback": 1},
    }
    assert {query: listed(operator, f"{HISTORY}?{query}") for query in expected} == expected
    assert Record.objects.values(*newer).get(request_id="newer") == newer
    assert Record.objects.get(request_id="erased").detail == "erased"
    page = operator.get(f"{HISTORY}{Record.objects.get(request_id='bombay').pk}/change/").text
    assert "The answer was not kept" in page
    assert "Its rivals were not kept" in page

    assert erasing.erase(alice) == (1, True)
    assert set(UsageRollup.objects.values_list("value", "calls")) == {
        ("1275339", 1),
        ("9999999", 1),
    }
    assert not Topic.objects.filter(words__contains="oslo").exists()


def test_the_completed_columns_refuse_null():
    with connection.cursor() as cursor:
        columns = connection.introspection.get_table_description(cursor, "history_record")
    nullable = {column.name for column in columns if column.null_ok}
    assert nullable == {"key_id", "data_age_seconds", "team", "quota_used"}


@pytest.mark.drill
def test_a_migration_that_was_killed_goes_on_where_it_stopped(old):
    old.add(*({"request_id": str(n), "arguments": f'{{"city":"town{n}"}}'} for n in range(3500)))

    killed = manage("shell", "--command", KILLED_IN_THE_THIRD_BATCH)

    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert (old.records.exclude(topic_id=None).count(), Topic.objects.count()) == (2000, 2000)

    batches = []

    def note_batch(execute, sql, params, *more):
        if "UPDATE history_record" in sql:
            batches.append(len(params))
        return execute(sql, params, *more)

    with connection.execute_wrapper(note_batch):
        old.upgrade()

    assert batches == [1000, 500]
    words = dict(Topic.objects.values_list("id", "words"))
    assert {each.request_id: words[each.topic_id] for each in Record.objects.all()} == {
        str(n): f"town{n}" for n in range(3500)
    }
