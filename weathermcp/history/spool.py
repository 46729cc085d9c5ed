"""The spool: a SQLite file in the data folder, for records that the database cannot take yet.

Every process on the machine shares it. `catching_up` empties it. The file also holds the
counts of requests that get no record, and the outages that are not yet stored as incidents.
"""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import fields, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import orjson
import structlog
from django.conf import settings

from weathermcp.history.entries import Entry, log_request
from weathermcp.storage.group_commit import GroupCommit

MAX_BYTES = 256 * 1024 * 1024  # Some 350,000 ordinary records.
PAGE_BYTES = 4096
ROOM_FOR_A_BATCH = 64 * 1024
BUSY_SECONDS = 2.0
FAILURE_SHOWS_SECONDS = 10.0

# With auto_vacuum the file shrinks as it empties, so its size is that of what it holds.
_NEW_FILE = f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = FULL;"
_SET_UP = """
    PRAGMA synchronous = EXTRA;
    CREATE TABLE IF NOT EXISTS spooled
        (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, entry BLOB);
    CREATE TABLE IF NOT EXISTS counts
        (kind TEXT PRIMARY KEY, entry BLOB, times INTEGER, duration_ms REAL, quota_used REAL);
    CREATE TABLE IF NOT EXISTS outages
        (began_at REAL PRIMARY KEY, ended_at REAL, cause TEXT, simulated INT, is_announced INT);
"""
_APPEND = "INSERT INTO spooled (time, entry) VALUES (?, ?)"
_ADD_TO_COUNT = """
    INSERT INTO counts VALUES (?, ?, ?, ?, ?) ON CONFLICT (kind) DO UPDATE SET
        times = times + excluded.times,
        duration_ms = duration_ms + excluded.duration_ms,
        quota_used = quota_used + excluded.quota_used
"""
_FIELDS = {field.name for field in fields(Entry)}

log = structlog.get_logger()


class Backlog(NamedTuple):
    records: int = 0
    bytes: int = 0
    oldest_age_seconds: float | None = None
    problem: str = ""  # Why it can take no record.


def path() -> Path:
    return Path(settings.WEATHERMCP_HOME, "spool.sqlite3")


def add(entries: Sequence[Entry], seconds: float) -> bool:
    """Return whether they reached the disk within that time."""
    return _writer.submit(entries, seconds)


def add_counts(counts: Mapping[str, Entry]) -> None:
    """Add each to the row of its kind. Raises sqlite3.Error."""
    rows = [
        (kind, orjson.dumps(vars(entry)), entry.times, entry.duration_ms, entry.quota_used)
        for kind, entry in counts.items()
    ]
    _write(_ADD_TO_COUNT, rows)


def close_counts() -> None:
    """Put the counts in line with the records, where they no longer change as they are moved."""
    if not exists():
        return
    with opened() as spool:
        if spool.execute("SELECT 1 FROM counts").fetchone():
            query = "DELETE FROM counts RETURNING entry, times, duration_ms, quota_used"
            for encoded, times, duration, cost in spool.execute(query).fetchall():
                if first := _decoded(encoded):
                    total = replace(first, times=times, duration_ms=duration, quota_used=cost)
                    spool.execute(_APPEND, _as_row(total))


def exists() -> bool:
    return bool(_size())


def is_half_full() -> bool:
    return _size() > MAX_BYTES / 2


def read(after: int, limit: int) -> dict[int, Entry | None]:
    """The oldest, by their number in the spool. One that cannot be read is None."""
    if not exists():
        return {}
    with opened() as spool:
        query = "SELECT id, entry FROM spooled WHERE id > ? ORDER BY id LIMIT ?"
        rows = spool.execute(query, [after, limit]).fetchall()
    return {number: _decoded(encoded) for number, encoded in rows}


def remove(numbers: Sequence[int]) -> None:
    with opened() as spool:
        spool.executemany("DELETE FROM spooled WHERE id = ?", [[number] for number in numbers])


def backlog() -> Backlog:
    try:
        with opened() as spool:
            query = "SELECT count(*), (SELECT time FROM spooled ORDER BY id LIMIT 1) FROM spooled"
            records, oldest = spool.execute(query).fetchone()
    except sqlite3.Error:
        return Backlog(problem=problem() or "it cannot be opened")
    age = None if oldest is None else max(0.0, round(time.time() - oldest, 1))
    return Backlog(records, _size() if records else 0, age, problem())


def problem() -> str:
    """Why it can take no record, as far as is known without opening it."""
    if _size() > MAX_BYTES - ROOM_FOR_A_BATCH:
        return "it is full"
    return "it cannot be written to" if time.monotonic() < _unwritable_until else ""


def _append(entries: list[Entry]) -> list[Entry]:
    global _unwritable_until
    try:
        _write(_APPEND, list(map(_as_row, entries)))
    except sqlite3.Error as error:
        if time.monotonic() >= _unwritable_until:
            log.error("the spool cannot take records", reason=str(error))
        _unwritable_until = time.monotonic() + FAILURE_SHOWS_SECONDS
        return entries
    _unwritable_until = 0.0
    for entry in entries:
        log_request(entry, spooled=True)
    return []


_writer = GroupCommit("spool-writer", _append)
_unwritable_until = 0.0


@contextmanager
def opened() -> Iterator[sqlite3.Connection]:
    """One transaction. The file is opened each time, in case it has been moved or replaced."""
    is_new = not _size()
    with closing(sqlite3.connect(path(), timeout=BUSY_SECONDS)) as spool, spool:
        spool.executescript(_NEW_FILE + _SET_UP if is_new else _SET_UP)
        yield spool


def _write(statement: str, rows: Sequence[Sequence[object]]) -> None:
    with opened() as spool:
        spool.execute(f"PRAGMA max_page_count = {MAX_BYTES // PAGE_BYTES}")
        spool.executemany(statement, rows)


def _as_row(entry: Entry) -> tuple[float, bytes]:
    return entry.time.timestamp(), orjson.dumps(vars(entry))


def _size() -> int:
    try:
        return path().stat().st_size
    except OSError:
        return 0


def _decoded(encoded: bytes) -> Entry | None:
    """Another version may have written it, with more fields or fewer."""
    try:
        stored = {name: value for name, value in orjson.loads(encoded).items() if name in _FIELDS}
        stored["time"] = datetime.fromisoformat(stored["time"])
        return Entry(**stored)
    except (ValueError, LookupError, AttributeError, TypeError):
        return None
