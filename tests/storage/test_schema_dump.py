"""A new SQLite database starts from a dump, and must come out as if it had been migrated."""

import sqlite3
from contextlib import closing

import pytest
from django.db.migrations.loader import MigrationLoader

from tests.harness.processes import manage
from weathermcp.storage import schema

pytestmark = pytest.mark.once

MIGRATION = """
from django.db import migrations

class Migration(migrations.Migration):
    {order}
    operations = [migrations.RunSQL("CREATE TABLE harbour AS SELECT 1 AS name")]
"""

# It gives a table that has a row the column of `DemoFlagged`.
FLAGGING_MIGRATION = """
from django.db import migrations, models
from weathermcp.family.simulation import is_demo

class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel("Harbour", [("id", models.AutoField(primary_key=True))]),
        migrations.RunSQL("INSERT INTO harbours_harbour VALUES (1)"),
        migrations.AddField("Harbour", "simulated", models.BooleanField(default=is_demo)),
    ]
"""


def family_with(migration, tmp_path):
    """The settings of a new install with an operator's family, which has that migration."""
    (folder := tmp_path / "harbours/migrations").mkdir(parents=True)
    (folder / "__init__.py").touch()
    (folder.parent / "__init__.py").touch()
    (folder / "0001_initial.py").write_text(migration)
    settings = {"PYTHONPATH": tmp_path, "EXTRA_TOOL_FAMILIES": "harbours", "DATABASE_URL": ""}
    return settings | {"WEATHERMCP_HOME": tmp_path / "home"}


def rows(home, query):
    with closing(sqlite3.connect(home / "weathermcp.sqlite3")) as database:
        return sorted(database.execute(query))


def contents(home):
    """The schema, the number of rows in each table, and the rows that say the most."""
    tables = rows(home, "SELECT name FROM sqlite_master WHERE type = 'table' AND sql LIKE '%\"%'")
    return {
        "schema": rows(home, "SELECT type, name, sql FROM sqlite_master"),
        "counts": {
            table: rows(home, f"SELECT count(*) FROM {table}")  # noqa: S608
            for (table,) in tables
            if table != "storage_marker"  # Only the set-up marks the database as prepared.
        },
        "migrations": rows(home, "SELECT app, name FROM django_migrations"),
        "permissions": rows(home, "SELECT id, codename FROM auth_permission"),
    }


def test_the_dump_has_every_migration():
    """If this fails, run bin/dump-schema."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(schema.SCHEMA_DUMP.read_text(encoding="utf-8"))
        dumped = set(database.execute("SELECT app, name FROM django_migrations"))
    assert dumped == set(MigrationLoader(None).disk_migrations)


@pytest.mark.drill
def test_the_dump_gives_the_database_that_the_migrations_give(tmp_path):
    migrated, loaded = tmp_path / "migrated", tmp_path / "loaded"
    assert manage("migrate", WEATHERMCP_HOME=migrated, DATABASE_URL="").returncode == 0
    assert manage("keys", "list", WEATHERMCP_HOME=loaded, DATABASE_URL="").returncode == 0
    assert contents(loaded) == contents(migrated)
    # The dump's migrations are all applied in one statement.
    assert rows(loaded, "SELECT count(DISTINCT applied) FROM django_migrations") == [(1,)]


@pytest.mark.drill
@pytest.mark.parametrize("app", ["auth", "admin"])
def test_a_database_that_was_begun_with_one_app_is_finished_later(tmp_path, app):
    for command in (["migrate", app], ["keys", "list"]):
        done = manage(*command, WEATHERMCP_HOME=tmp_path, DATABASE_URL="")
        assert done.returncode == 0, done.stderr
    assert rows(tmp_path, "SELECT name FROM auth_group") == [("Operators",)]


@pytest.mark.drill
@pytest.mark.parametrize(
    "order", ['dependencies = [("keys", "0002_team")]', 'run_before = [("keys", "0002_team")]']
)
def test_an_operators_migration_runs_in_its_turn(tmp_path, order):
    done = manage("keys", "list", **family_with(MIGRATION.format(order=order), tmp_path))
    assert done.returncode == 0, done.stderr
    assert rows(tmp_path / "home", "SELECT name FROM harbour") == [(1,)]


@pytest.mark.drill
def test_rows_stay_real_when_a_demo_migrates_them(tmp_path):
    done = manage("stdio", "--demo", **family_with(FLAGGING_MIGRATION, tmp_path))
    assert done.returncode == 0, done.stderr
    assert rows(tmp_path / "home", "SELECT simulated FROM harbours_harbour") == [(0,)]
