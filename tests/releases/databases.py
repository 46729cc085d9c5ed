"""Plain SQL on an install's database, and dumps of it."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import psycopg
from django.conf import settings as test_settings

from tests.harness.programs import postgres_programs

# `migrate` fills these from packaged data, and they would make a dump megabytes long.
GAZETTEER = ("weather_area", "weather_cityname", "weather_city")
GAZETTEER += ("weather_airport", "weather_territoryname", "weather_territory")


def empty_data(home, postgres=None):
    """The settings of an install that has never started, on SQLite unless given a server."""
    home.mkdir()
    # The simulator's index takes seconds to build.
    for index in test_settings.WEATHERMCP_HOME.glob("demo-places-*.sqlite3"):
        (home / index.name).symlink_to(index)
    url = postgres.create_database(f"release_{os.urandom(4).hex()}") if postgres else ""
    return {"WEATHERMCP_HOME": home, "DATABASE_URL": url}


def connect(data):
    if url := data["DATABASE_URL"]:
        return closing(psycopg.connect(url, autocommit=True))
    path = data["WEATHERMCP_HOME"] / "weathermcp.sqlite3"
    return closing(sqlite3.connect(path, isolation_level=None))


def rows(data, table):
    with connect(data) as database:
        cursor = database.execute(f"SELECT * FROM {table}")  # noqa: S608
        columns = [column[0] for column in cursor.description]
        return [dict(zip(columns, row, strict=True)) for row in cursor]


def drop_gazetteer(data):
    """With the marks that say it was loaded, so that the next start loads it again."""
    with connect(data) as database:
        for table in GAZETTEER:
            database.execute(f"DELETE FROM {table}")  # noqa: S608
        database.execute(
            "DELETE FROM storage_counter WHERE name LIKE 'gazetteer:%' OR name LIKE 'prepared:%'"
        )


def dump(data):
    if not data["DATABASE_URL"]:
        with connect(data) as database:
            # Python's dump cannot make the tables of ANALYZE again.
            database.execute("DROP TABLE IF EXISTS sqlite_stat1")
            database.execute("DROP TABLE IF EXISTS sqlite_stat4")
            return "\n".join(database.iterdump()) + "\n"
    command = [postgres_programs() / "pg_dump", "--inserts", "--no-owner", "--no-privileges"]
    script = subprocess.check_output([*command, data["DATABASE_URL"]], text=True)
    # Only psql knows the first, and only PostgreSQL 17 or later the second.
    return re.sub(r"(?m)^(\\(un)?restrict |SET transaction_timeout ).*\n", "", script)


def spool_of(data):
    """The spool is a SQLite file of its own, whichever the database is."""
    return closing(sqlite3.connect(data["WEATHERMCP_HOME"] / "spool.sqlite3"))


@contextmanager
def refusing_records(data):
    """What was waiting to be written is never written, if its process is dead by the end."""
    with connect(data) as database:
        if not data["DATABASE_URL"]:
            database.execute("BEGIN IMMEDIATE")
            yield
            return
        database.execute("BEGIN; LOCK TABLE history_record")
        yield
        database.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )


def restore(data, script):
    with connect(data) as database:
        (database.execute if data["DATABASE_URL"] else database.executescript)(script)
