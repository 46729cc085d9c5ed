"""`backup` and `restore`, as commands, from each kind of database to each."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from datetime import UTC, date, datetime
from uuid import UUID
from zipfile import ZipFile

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection

from tests.harness import programs
from tests.harness.console import PASSWORD
from tests.harness.needs import need
from tests.harness.oauth import App
from tests.harness.processes import PROGRAM, ROOT, environment, manage
from tests.harness.programs import wait_until
from tests.harness.sign_in import new_browser, set_up_second_factor, sign_in
from tests.releases import databases, reading
from tests.releases.pinned import RELEASES
from weathermcp.history import spool
from weathermcp.history.entries import Entry
from weathermcp.keys.models import ApiKey

pytestmark = pytest.mark.drill


def run(*arguments, **env):
    done = manage(*map(str, arguments), **env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*arguments, **env):
    done = manage(*map(str, arguments), **env)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def this_install():
    url = settings.POSTGRES.url() if connection.vendor == "postgresql" else ""
    return {"WEATHERMCP_HOME": settings.WEATHERMCP_HOME, "DATABASE_URL": url}


def plain(value):
    """A value as SQLite holds it, so that the two databases can be compared without Django."""
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(tzinfo=None))
    if isinstance(value, UUID):
        return value.hex
    if isinstance(value, str) and value[:1] in ("{", "["):
        try:
            return json.loads(value)
        except ValueError:
            return value
    is_text = isinstance(value, date) or type(value).__module__ == "ipaddress"
    return str(value) if is_text else value


def all_rows(data):
    """PostgreSQL keeps the dates on which it was migrated itself."""
    tables = {table for table, _, _ in databases.schema(data)} - {"django_migrations"}
    return {
        table: {
            str(plain(next(iter(row.values())))): {name: plain(row[name]) for name in row}
            for row in databases.rows(data, table)
        }
        for table in tables
    }


def files_of(data):
    """What a refused restore must not change. Any command makes empty files, such as locks."""
    files = (path for path in data["WEATHERMCP_HOME"].rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in files if path.stat().st_size}


@pytest.fixture
def unmeasured(monkeypatch):
    """For a test that runs many migrations, which take twice as long if coverage is measured."""
    monkeypatch.setenv("COVERAGE_PROCESS_CONFIG", "")


@pytest.fixture
def archive(mcp, tmp_path):
    mcp.answer("get_weather", city="London")
    run("backup", path := tmp_path / "backup.zip")
    return path


def test_a_restore_has_the_same_rows_and_all_of_it_works(
    http, make_key, oauth, alice, serve, tmp_path
):
    User.objects.create_superuser("ada", password=PASSWORD)
    sign_in(ada := new_browser(), "ada")
    set_up_second_factor(ada)
    app = App(http).connect(alice)
    key = make_key("farm", scopes=["weather", "watches", "preferences"], note="Tab\t\\N 'ü' 🌦")
    make_key("deleted")
    last_id = ApiKey.objects.get(name="deleted").pk
    ApiKey.objects.filter(pk=last_id).delete()
    server = serve("--only", "web").ready()
    farm = server.client(key)
    farm.answer("save_place", name="Barn", city="Hexham")
    farm.answer("watch_weather", name="Frost", cities=["Barn"], min_temperature=1)
    farm.answer("get_weather", city="Barn")
    server.stop()
    run("channels", "add", "phone", "json://127.0.0.1:9/hook", "--key", "farm")

    run("backup", archive := tmp_path / "the backup")
    modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
    assert modes == {"the backup": 0o600, "the backup.secret": 0o600}
    with ZipFile(archive) as zipped:
        assert settings.SECRET_KEY.encode() not in b"".join(map(zipped.read, zipped.namelist()))
    before = all_rows(this_install())
    assert all(before[table] for table in ("mfa_authenticator", "weather_watch", "history_record"))

    # With PostgreSQL under test, the archive goes to both kinds, and on from SQLite to PostgreSQL.
    for number, postgres in enumerate([None, *filter(None, [getattr(settings, "POSTGRES", 0)])]):
        new = databases.empty_data(tmp_path / f"home-{number}", postgres)
        run("restore", archive, **new)
        assert all_rows(new) == before
        if postgres or connection.vendor == "sqlite":
            break
        run("backup", archive, **new)
        before = all_rows(new)

    server = serve("--only", "web", OAUTH_ENABLED=1, PUBLIC_URL="http://localhost", **new).ready()
    farm, app.http = server.client(key), server.http
    assert farm.answer("get_weather", city="Barn")["place"]["saved_as"] == "Barn"
    assert [watch["name"] for watch in farm.answer("list_watches")["watches"]] == ["Frost"]
    assert (app.ping(), app.refresh().status_code, app.ping()) == (200, 200, 200)
    assert "first-start.txt" not in server.log  # And it would not start without ada's secret.
    assert (new["WEATHERMCP_HOME"] / "secret-key").read_text() == settings.SECRET_KEY
    run("keys", "create", "next", **new)
    assert max(row["id"] for row in databases.rows(new, "keys_apikey")) == last_id + 1


def test_a_backup_under_load_is_of_one_instant_and_fails_no_call(
    serve, make_key, new_install, tmp_path
):
    client = serve("--only", "web").ready().client(make_key())
    statuses, is_done = [client.rpc("ping").status_code], threading.Event()

    def call():
        while not is_done.is_set():
            statuses.append(client.call("get_weather", city="London").status_code)

    (caller := threading.Thread(target=call)).start()
    try:
        run("backup", tmp_path / "b.zip")
    finally:
        is_done.set()
        caller.join()
    run("restore", tmp_path / "b.zip", **new_install)
    records = databases.rows(new_install, "history_record")
    days = [row for row in databases.rows(new_install, "history_tally") if row["span"] == "day"]
    assert set(statuses) == {200}
    assert 1 < len(records) < len(statuses)
    assert len(records) == sum(row["calls"] for row in days if row["dimension"] == "outcome")


@pytest.mark.once
def test_spooled_records_come_along_once_and_later_ones_stay(
    make_key, new_install, serve, tmp_path, recovery_paused
):
    def spooled(request_id):
        assert spool.add([Entry(request_id=request_id, time=datetime.now(UTC))], 5)

    make_key()
    same_folder = databases.empty_data(tmp_path / "same")
    with recovery_paused:
        spooled("before")
        run("backup", tmp_path / "b.zip")
        spooled("after")
        shutil.copy(spool.path(), same_folder["WEATHERMCP_HOME"])
    run("restore", tmp_path / "b.zip", **new_install)
    run("restore", tmp_path / "b.zip", **same_folder)
    with databases.spool_of(same_folder) as file:
        waiting = [json.loads(entry) for (entry,) in file.execute("SELECT entry FROM spooled")]
    assert [entry["request_id"] for entry in waiting] == ["before", "after"]

    serve("--only", "web", **new_install).ready()
    (record,) = wait_until(lambda: databases.rows(new_install, "history_record"))
    assert record["request_id"] == "before"


def test_only_an_empty_database_is_filled(archive, new_install):
    run("doctor", "--demo", **new_install)
    own_secret = (new_install["WEATHERMCP_HOME"] / "secret-key").read_text()
    run("restore", archive, **new_install)
    (kept,) = new_install["WEATHERMCP_HOME"].glob("secret-key.*")
    assert kept.read_text() == own_secret

    run("keys", "create", "later", **new_install)
    before = all_rows(new_install)
    assert "not empty" in refusal("restore", archive, **new_install)
    assert all_rows(new_install) == before


def repacked(archive, change):
    """The archive with a change to its database, and checksums that fit."""
    with ZipFile(archive) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    database = archive.with_name("changed.sqlite3")
    database.write_bytes(members["weathermcp.sqlite3"])
    change(database)
    with ZipFile(archive.with_name("changed.zip"), "w") as zipped:
        for name, content in (members | {"weathermcp.sqlite3": database.read_bytes()}).items():
            zipped.writestr(name, content)
    return archive.with_name("changed.zip").read_bytes()


def with_sql(script):
    def change(database):
        with closing(sqlite3.connect(database)) as file:
            file.executescript(script)

    return change


def test_a_damaged_or_later_archive_changes_nothing(archive, new_install):
    whole, middle = archive.read_bytes(), archive.stat().st_size // 2
    later = "INSERT INTO django_migrations VALUES (NULL, 'keys', '9999_later', '2040-01-01')"
    before = files_of(new_install)
    for content, said in [
        (whole[:middle], "is damaged"),
        # One flipped bit would not do: it often unpacks to the very same bytes.
        (whole[:middle] + bytes(64) + whole[middle + 64 :], "is damaged"),
        (repacked(archive, lambda file: file.write_bytes(file.read_bytes()[:90_000])), "damaged"),
        (repacked(archive, lambda file: file.write_bytes(b"")), "holds no data"),
        (repacked(archive, with_sql(later)), "later version"),
    ]:
        archive.write_bytes(content)
        assert said in refusal("restore", archive, **new_install)
        assert (databases.schema(new_install), files_of(new_install)) == (set(), before)


@pytest.mark.once
def test_a_damaged_spool_in_the_folder_is_named_before_anything_is_restored(archive, new_install):
    (damaged := new_install["WEATHERMCP_HOME"] / "spool.sqlite3").write_bytes(b"x" * 5000)
    said = refusal("restore", archive, **new_install)
    assert databases.schema(new_install) == set()
    assert str(damaged) in said
    damaged.unlink()
    run("restore", archive, **new_install)
    damaged.write_bytes(b"x" * 5000)
    assert str(damaged) in refusal("backup", archive, **new_install)


@pytest.mark.once
def test_a_restore_that_stops_after_the_rows_are_in_says_so(
    new_install, make_key, tmp_path, recovery_paused
):
    make_key()
    with recovery_paused:
        assert spool.add([Entry()], 5)
        run("backup", archive := tmp_path / "backup.zip")
    (new_install["WEATHERMCP_HOME"] / "spool.sqlite3").symlink_to(tmp_path / "unmounted" / "spool")
    assert "The database is filled, but" in refusal("restore", archive, **new_install)


# A signal that comes during SQLite's copy is handled once the copy is done, as this one is.
INTERRUPTED_IN_THE_COPY = """
import signal, sys, django
django.setup()
from django.core.management import execute_from_command_line
from weathermcp.storage import snapshots
load = snapshots.load
snapshots.load = lambda path: (load(path), signal.raise_signal(signal.SIGTERM))
execute_from_command_line(sys.argv)
"""


@pytest.mark.once
def test_a_restore_that_is_interrupted_in_the_copy_says_that_the_rows_are_in(archive, new_install):
    command = [sys.executable, "-c", INTERRUPTED_IN_THE_COPY, "restore", archive]
    done = subprocess.run(command, env=environment(**new_install), capture_output=True, text=True)
    assert "The database is filled, but the restore stopped (interrupted)" in done.stderr


@pytest.mark.postgresql
def test_a_snapshot_of_postgresql_is_written_once_with_no_log_beside_it(archive):
    with ZipFile(archive) as zipped:
        # SQLite's file format has 2 at this offset for a write-ahead log, and 1 for none.
        assert zipped.read("weathermcp.sqlite3")[18] == 1


BEGIN_TO_USE = """
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
MigrationRecorder(connection).ensure_schema()
"""


def database_in(encoding):
    options = (f"--encoding={encoding}", "--locale=C", "--template=template0")
    return settings.POSTGRES.create_database(f"encoded_{os.urandom(4).hex()}", *options)


@pytest.mark.postgresql
def test_a_new_database_that_cannot_hold_the_data_is_refused_with_the_cure(archive, new_install):
    with connection.cursor() as cursor:
        cursor.execute("CREATE ROLE not_the_owner LOGIN")
    for url, said in [
        (database_in("SQL_ASCII"), "is encoded in SQL_ASCII"),
        (new_install["DATABASE_URL"].replace("weathermcp@", "not_the_owner@"), "may not create"),
    ]:
        data = new_install | {"DATABASE_URL": url}
        for command in (["restore", archive], ["migrate"]):
            assert re.search(f"{said}.*createdb --owner", refusal(*command, **data))
        assert re.search(f"FAIL  Database: .*{said}", manage("doctor", "--demo", **data).stdout)
        assert databases.schema(data) == set()


@pytest.mark.postgresql
def test_a_user_who_may_not_read_the_tables_is_told_so(new_install, tmp_path):
    run("keys", "list", **new_install)
    with connection.cursor() as cursor:
        cursor.execute("CREATE ROLE not_a_reader LOGIN")
    url = new_install["DATABASE_URL"].replace("weathermcp@", "not_a_reader@")
    for command in (["keys", "list"], ["migrate"], ["backup", tmp_path / "copy.zip"]):
        said = refusal(*command, **new_install | {"DATABASE_URL": url})
        assert re.search("permission denied.*must own the tables", said)


@pytest.mark.postgresql
def test_a_database_in_use_opens_in_any_encoding_and_doctor_says_how_to_move_it(new_install):
    data = new_install | {"DATABASE_URL": database_in("LATIN1")}
    run("shell", "--command", BEGIN_TO_USE, **data)
    run("keys", "create", "Zürich", **data)
    assert "Zürich" in run("keys", "list", **data)
    said = manage("doctor", "--demo", **data).stdout
    assert re.search("FAIL  Database: .*LATIN1.*Back up, and restore", said)


@pytest.mark.postgresql
def test_postgresql_takes_all_of_an_archive_or_none(archive, new_install):
    whole = archive.read_bytes()
    for script, said in [
        ("CREATE TABLE tides_reading AS SELECT 1", "EXTRA_TOOL_FAMILIES"),
        ("UPDATE keys_apikey SET name = hex(zeroblob(500))", "too long"),
    ]:
        archive.write_bytes(repacked(archive, with_sql(script)))
        done = manage("restore", str(archive), **new_install)
        assert (done.returncode, said in done.stderr) == (1, True), done.stderr
        archive.write_bytes(whole)
    assert databases.rows(new_install, "history_record") == []
    run("restore", archive, **new_install)
    assert len(databases.rows(new_install, "history_record")) == 1


@pytest.mark.once
def test_the_secret_must_be_the_archives_own(archive, new_install, tmp_path):
    (tmp_path / "backup.zip.secret").unlink()
    elsewhere = tmp_path / "secret.txt"
    assert "--secret-file" in refusal("restore", archive, **new_install)
    elsewhere.write_text("another")
    flag = f"--secret-file={elsewhere}"
    assert "not this backup's" in refusal("restore", archive, flag, **new_install)
    elsewhere.write_text(f"{settings.SECRET_KEY}\r\n", "utf-8-sig")  # As Notepad saves it.
    assert "SECRET_KEY is not" in refusal(
        "restore", archive, flag, **new_install | {"SECRET_KEY": "x"}
    )
    run("restore", archive, flag, **new_install)
    assert (new_install["WEATHERMCP_HOME"] / "secret-key").read_text() == settings.SECRET_KEY

    lost = databases.empty_data(tmp_path / "lost")
    assert "no file" in refusal("restore", tmp_path / "mistyped.zip", **lost)
    assert "remove --unreadable" in run("restore", archive, "--without-secret", **lost)
    assert "tester" in run("keys", "list", **lost)


@pytest.mark.once
def test_a_backup_of_the_wrong_data_or_over_another_file_is_refused(archive, new_install, tmp_path):
    whole = archive.read_bytes()
    assert "database is empty" in refusal("backup", archive, **new_install)
    database = {"DATABASE_URL": f"sqlite:///{connection.settings_dict['NAME']}"}
    assert "SECRET_KEY is not set" in refusal("backup", archive, **new_install | database)
    assert archive.read_bytes() == whole

    (notes := tmp_path / "notes.txt").write_text("mine")
    assert "is no backup" in refusal("backup", notes)
    assert "is a folder" in refusal("backup", tmp_path)
    assert "no folder" in refusal("backup", tmp_path / "missing/b.zip")
    assert notes.read_text() == "mine"

    (link := tmp_path / "latest.zip").symlink_to(archive)
    run("backup", link)
    assert (link.is_symlink(), archive.read_bytes() == whole) == (True, False)


@pytest.mark.once
def test_a_secret_that_opens_no_channel_does_not_replace_the_right_one(archive):
    run("channels", "add", "phone", "json://127.0.0.1:9/hook", "--key", "tester")
    assert "none of the channels" in refusal("backup", archive, SECRET_KEY="another" * 8)
    assert archive.with_name("backup.zip.secret").read_text() == settings.SECRET_KEY


@pytest.mark.once
@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no such pipes.")
def test_a_pipe_is_not_replaced_by_a_backup(make_key, tmp_path):
    make_key()
    os.mkfifo(pipe := tmp_path / "pipe")
    assert "a device or a pipe" in refusal("backup", pipe)
    assert pipe.is_fifo()


@pytest.mark.usefixtures("unmeasured")
@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_a_releases_data_is_backed_up_as_it_is_and_restored_upgraded(
    release, new_install, tmp_path
):
    old = databases.empty_data(tmp_path / "old", getattr(settings, "POSTGRES", None))
    plan = release.read(f"{connection.vendor}.json.gz")["plan"]
    reading.restore(old, release.read(f"{connection.vendor}.sql.gz"), plan)
    before = databases.schema(old)
    run("backup", tmp_path / "b.zip", **old)
    assert databases.schema(old) == before

    run("restore", tmp_path / "b.zip", **new_install)
    run("keys", "list", **old)  # It migrates.
    restored, upgraded = all_rows(new_install), all_rows(old)
    assert databases.schema(new_install) == databases.schema(old)
    for table in ("keys_apikey", "auth_user", "history_record", "history_tally", "weather_place"):
        assert restored[table] == upgraded[table] != {}


@pytest.mark.once
def test_moving_from_sqlite_to_postgresql_as_the_manual_says(mcp, serve, tmp_path):
    need(programs.postgres_programs() and programs.pgbouncer_program(), "PostgreSQL and PgBouncer")
    mcp.answer("get_weather", city="London")
    manual = (ROOT / "docs/deployment.md").read_text()
    script = re.search(r"## Moving from SQLite.*?```sh\n(.*?)```", manual, re.DOTALL)[1]
    with closing(programs.Postgres()) as postgres, closing(programs.PgBouncer(postgres)) as pooler:
        url = postgres.url().replace(str(postgres.port), str(pooler.port))
        script = re.sub(r"postgres://\S+", url, script)
        script = script.replace("weathermcp ", f"{' '.join(PROGRAM)} ")
        subprocess.run(["sh", "-ec", script], env=environment(), cwd=tmp_path, check=True)
        assert run("history", "export", DATABASE_URL=url) == run("history", "export")
        server = serve("--only", "web", DATABASE_URL=url).ready()
        run("backup", tmp_path / "again.zip", DATABASE_URL=url)
        server.client(mcp.key).answer("get_weather", city="London")
        logged = wait_until(lambda: server.events("request"))  # A thread writes the log.
        assert [event["cache"] for event in logged] == ["hit"]
        server.stop()
