"""The cause that is shown for a database's failure comes from its code, and not from its words."""

import sqlite3
from contextlib import closing

import psycopg
import pytest
from django import db

from weathermcp.storage import availability
from weathermcp.storage.postgresql.base import NoAnswer


def cause_of(driver_error):
    with pytest.raises(db.OperationalError) as raised:
        raise db.OperationalError(*driver_error.args) from driver_error
    return availability.public_cause(raised.value)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (psycopg.errors.DiskFull("kein Platz"), "its disk is full or failing"),
        (psycopg.errors.ReadOnlySqlTransaction("nur Lesen"), "it is read-only"),
        (psycopg.errors.TooManyConnections("zu viele Verbindungen"), "(max_connections)"),
        (psycopg.errors.QueryCanceled("abgebrochen"), "it does not answer"),
        (NoAnswer(), "it does not answer"),
        (psycopg.errors.AdminShutdown("beendet"), "it could not be reached"),
        (psycopg.OperationalError('no host "disk-1"'), "it could not be reached"),
    ],
)
def test_postgresql_in_any_language(error, cause):
    assert cause_of(error).endswith(cause)


@pytest.mark.parametrize(
    ("ours", "anothers", "cause"),
    [
        ("", "BEGIN IMMEDIATE", "it is locked"),
        ("PRAGMA query_only = 1", "", "it cannot be written to, as it is read-only"),
        ("PRAGMA max_page_count = 2", "", "as its disk is full or failing"),
        ("DROP TABLE disk", "", "it cannot be written to"),
    ],
)
def test_sqlite(tmp_path, ours, anothers, cause):
    def connect():
        return closing(sqlite3.connect(tmp_path / "db", timeout=0, isolation_level=None))

    with connect() as own, connect() as other:
        own.execute("CREATE TABLE disk (data)")
        own.execute(ours)
        other.execute(anothers)
        with pytest.raises(sqlite3.OperationalError) as raised:
            own.execute("INSERT INTO disk VALUES (zeroblob(100000))")
    assert cause_of(raised.value).endswith(cause)
