"""Plain SQL on an install's database, and dumps of it."""

import os
import re
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import psycopg

from tests.harness import prepared
from tests.harness.programs import postgres_programs


def empty_data(home, postgres=None):
    """The settings of an install that has never started, on SQLite unless given a server."""
    home.mkdir()
    prepared.link_gazetteer(home)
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


SQLITE_SCHEMA = """
    SELECT m.name, c.name, c.type || ' ' || c."notnull"
    FROM sqlite_master m, pragma_table_info(m.name) c
    WHERE m.type = 'table' AND m.name NOT LIKE 'sqlite%'
    UNION SELECT tbl_name, name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL
"""
# A dump and a restore move the casts and brackets in the condition of an index.
POSTGRESQL_SCHEMA = r"""
    SELECT table_name, column_name,
        concat_ws(' ', data_type, character_maximum_length, is_nullable, column_default)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION SELECT tablename, indexname, regexp_replace(indexdef, '::[a-z ]+(\[\])?|[()]', '', 'g')
    FROM pg_indexes WHERE schemaname = 'public'
"""


def schema(data):
    """Each column and index, as its table, its name and its definition."""
    with connect(data) as database:
        return set(database.execute(POSTGRESQL_SCHEMA if data["DATABASE_URL"] else SQLITE_SCHEMA))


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
