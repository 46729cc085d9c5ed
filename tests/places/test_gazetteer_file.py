"""How the gazetteer's file is built, and unpacked into the data folder."""

import hashlib
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command

from tests.harness.processes import ROOT, manage
from tests.harness.programs import wait_until
from tools.weather import gazetteer
from tools.weather.gazetteer import file
from weathermcp.health import monitor

pytestmark = pytest.mark.once

# It says when it is ready, waits for a line, and then prints whether it finds London.
PROGRAM = """
import pathlib, sys
from django.conf import settings
from tools.weather import gazetteer
settings.configure(WEATHERMCP_HOME=pathlib.Path(sys.argv[1]))
print("ready", flush=True)
input()
print("geonames:2643743" in {city.id for city in gazetteer.cities_named("london")})
"""


def ready_to_unpack(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    process = subprocess.Popen([sys.executable, "-c", PROGRAM, folder], cwd=ROOT, **pipes)
    assert process.stdout.readline() == "ready\n"
    return process


def files_in(folder):
    return {path.name for path in folder.iterdir()} - {"gazetteer.lock"}


def assert_holds_only_the_whole_gazetteer(folder):
    (name,) = files_in(folder)
    assert (
        name == f"gazetteer-{hashlib.sha256((folder / name).read_bytes()).hexdigest()[:12]}.sqlite3"
    )


@pytest.mark.drill
def test_processes_that_start_together_all_read_one_whole_file(tmp_path):
    processes = [ready_to_unpack(tmp_path) for _ in range(3)]
    for process in processes:
        process.stdin.write("\n")
    assert [process.communicate()[0] for process in processes] == ["True\n"] * 3
    assert_holds_only_the_whole_gazetteer(tmp_path)


@pytest.mark.drill
def test_a_waiting_process_takes_over_from_one_that_is_killed_halfway(tmp_path):
    first, second = ready_to_unpack(tmp_path), ready_to_unpack(tmp_path)
    draft = tmp_path / "gazetteer.draft"
    first.stdin.write("\n")
    wait_until(lambda: draft.exists() and draft.stat().st_size)
    first.send_signal(signal.SIGSTOP)
    second.stdin.write("\n")
    assert files_in(tmp_path) == {draft.name}
    first.kill()
    first.communicate()
    assert second.communicate()[0] == "True\n"
    assert_holds_only_the_whole_gazetteer(tmp_path)


def test_unpacking_removes_outdated_files_and_no_others(tmp_path):
    others = {"weathermcp.sqlite3", "spool.sqlite3", "gazetteer-notes.txt"}
    outdated = {"gazetteer-0123456789ab.sqlite3", "local-copy.sqlite3", "local-copy.stamp"}
    outdated |= {"demo-places-3.0.2-a1.sqlite3", "demo-places-3.0.2-a1.lock", "gazetteer.draft"}
    for name in others | outdated:
        (tmp_path / name).touch()
    path = file.unpack(tmp_path)
    assert files_in(tmp_path) == {*others, path.name}


@pytest.mark.drill
@pytest.mark.parametrize("bytes_left", [0, 1_000_000])
def test_a_file_that_was_cut_short_is_unpacked_again(tmp_path, settings, bytes_left):
    whole = file.unpack(settings.WEATHERMCP_HOME)
    with whole.open("rb") as start:
        (tmp_path / whole.name).write_bytes(start.read(bytes_left))
    settings.WEATHERMCP_HOME = tmp_path
    assert gazetteer.city(2643743).name == "London"
    assert_holds_only_the_whole_gazetteer(tmp_path)


def test_a_faulty_query_leaves_an_intact_file_alone(settings):
    path = file.unpack(settings.WEATHERMCP_HOME)
    unpacked_at = path.stat().st_mtime_ns
    with pytest.raises(sqlite3.OperationalError, match="no such table"):
        file.select("SELECT * FROM nothing_at_all")
    assert path.stat().st_mtime_ns == unpacked_at


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs Linux's /dev/full.")
def test_a_full_disk_is_named_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "gazetteer.draft").symlink_to("/dev/full")
    with pytest.raises(ImproperlyConfigured, match=r"WEATHERMCP_HOME: .*No space left on device"):
        file.unpack(tmp_path)
    assert not files_in(tmp_path)


@pytest.mark.drill
def test_a_start_unpacks_it_before_any_call(tmp_path):
    assert manage("stdio", WEATHERMCP_HOME=tmp_path).returncode == 0
    assert len(list(tmp_path.glob("gazetteer-*.sqlite3"))) == 1


def test_doctor_unpacks_it_before_it_probes_the_simulator(tmp_path, settings, monkeypatch):
    monkeypatch.setattr(file, "_decompress_to", Path.touch)
    settings.WEATHERMCP_HOME = tmp_path
    settings.SIMULATOR_URL = ""  # So that the fixture ends the demo after the test.
    found = []
    monkeypatch.setattr(
        monitor, "probe_all", lambda _: found.extend(tmp_path.glob("gazetteer-*.sqlite3")) or {}
    )
    call_command("doctor", "--demo")
    assert len(found) == 1


@pytest.mark.drill
def test_the_shipped_file_is_what_the_builder_makes(tmp_path, settings):
    """If this fails, run bin/build-gazetteer. It compares rows, as bytes vary with SQLite."""
    program = "import sys, data.build_gazetteer as builder; builder.build(sys.argv[1])"
    subprocess.run([sys.executable, "-c", program, tmp_path / "built"], cwd=ROOT, check=True)
    with closing(sqlite3.connect(tmp_path / "built")) as database:
        database.execute("ATTACH ? AS shipped", [str(file.unpack(settings.WEATHERMCP_HOME))])
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        assert len(tables) == 7
        for rows in (
            "type, name, sql FROM {}.sqlite_master",
            *(f"* FROM {{}}.{t}" for (t,) in tables),
        ):
            built, shipped = (
                database.execute(f"SELECT {rows.format(s)}") for s in ("main", "shipped")
            )
            assert (
                next(
                    (pair for pair in zip(built, shipped, strict=True) if pair[0] != pair[1]), None
                )
                is None
            ), rows
