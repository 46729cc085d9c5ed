"""The spool: a SQLite file in the data folder, for records that the database cannot take yet.

Every process on the machine shares it. Besides records, it holds the pending counts of requests
that get no record, and the outages that `health.incidents` has not stored yet.

`replay` moves each request to the database exactly once. A request leaves the spool only after its
record and rollups are committed. If the process dies in between, the next replay finds the request
id among the records or the receipts, and does not count it again.
"""

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import fields, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import orjson
import structlog
from cachetools import TTLCache
from django.conf import settings
from django.db import transaction
from filelock import FileLock, Timeout

from weathermcp.core import process_state
from weathermcp.history import recording, usage
from weathermcp.history.entries import Entry, log_request
from weathermcp.history.models import Receipt, Record
from weathermcp.keys import limits
from weathermcp.storage import statements
from weathermcp.storage.connections import UNAVAILABLE
from weathermcp.storage.threads import GroupCommit

MAX_BYTES = 256 * 1024 * 1024  # About 350,000 ordinary records.
PAGE_BYTES = 4096
ROOM_FOR_A_BATCH = 64 * 1024
BUSY_SECONDS = 2.0
FAILURE_SHOWS_SECONDS = 10.0

_TABLES = """
    CREATE TABLE IF NOT EXISTS spooled
        (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, entry BLOB);
    CREATE TABLE IF NOT EXISTS counts
        (kind TEXT PRIMARY KEY, entry BLOB, times INTEGER, duration_ms REAL, quota_used REAL);
    CREATE TABLE IF NOT EXISTS outages
        (began_at REAL PRIMARY KEY, ended_at REAL, cause TEXT, simulated INT, is_announced INT);
"""
# With auto_vacuum the file shrinks as it empties, so its size shows how full it is. The tables are
# made in one transaction, because each waits for the disk.
_NEW_FILE = f"""
    PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE; {_TABLES} COMMIT;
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
    problem: str = ""  # Why the spool cannot take records, if it cannot.


def path() -> Path:
    return Path(settings.WEATHERMCP_HOME, "spool.sqlite3")


@contextmanager
def opened() -> Iterator[sqlite3.Connection]:
    """Open the spool for one transaction. It is reopened each time, in case it was replaced."""
    is_new = not _size()
    with closing(sqlite3.connect(path(), timeout=BUSY_SECONDS)) as spool, spool:
        spool.execute("PRAGMA synchronous = EXTRA")
        spool.executescript(_NEW_FILE if is_new else _TABLES)
        yield spool


def exists() -> bool:
    return bool(_size())


def is_half_full() -> bool:
    return _size() > MAX_BYTES / 2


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
    """Return why the spool cannot take records, or "". This does not open the file."""
    if _size() > MAX_BYTES - ROOM_FOR_A_BATCH:
        return "it is full"
    return "it cannot be written to" if time.monotonic() < _unwritable_until else ""


def _size() -> int:
    try:
        return path().stat().st_size
    except OSError:
        return 0


def _write(statement: str, rows: Sequence[Sequence[object]]) -> None:
    with opened() as spool:
        spool.execute(f"PRAGMA max_page_count = {MAX_BYTES // PAGE_BYTES}")
        spool.executemany(statement, rows)


# Backups


@contextmanager
def copied_to(file: Path) -> Iterator[None]:
    """Copy the spool, and hold its replay back during the block, which copies the database.

    Otherwise a request could move between the two copies, and be counted in both.
    """
    with _replay_lock():
        with opened() as spool, closing(sqlite3.connect(file)) as copy:
            spool.backup(copy)
        yield


def merge(file: Path) -> None:
    """Add what a copy holds. This spool may hold the same requests still, or later ones."""
    with opened() as spool:
        spool.execute("ATTACH ? AS copy", [str(file)])
        spool.execute(
            "INSERT INTO spooled (time, entry) SELECT time, entry FROM copy.spooled "
            "WHERE entry NOT IN (SELECT entry FROM main.spooled) ORDER BY id"
        )
        spool.execute("INSERT OR IGNORE INTO counts SELECT * FROM copy.counts")
        spool.execute("INSERT OR IGNORE INTO outages SELECT * FROM copy.outages")


# Records


def add(entries: Sequence[Entry], seconds: float) -> bool:
    """Append the entries, waiting at most `seconds`. Return whether they reached the disk."""
    return _writer.submit(entries, seconds)


def read(after: int, limit: int) -> dict[int, Entry | None]:
    """Return the oldest entries after number `after`, by number. An unreadable one is None."""
    if not exists():
        return {}
    with opened() as spool:
        query = "SELECT id, entry FROM spooled WHERE id > ? ORDER BY id LIMIT ?"
        rows = spool.execute(query, [after, limit]).fetchall()
    return {number: _decoded(encoded) for number, encoded in rows}


def remove(numbers: Sequence[int]) -> None:
    with opened() as spool:
        spool.executemany("DELETE FROM spooled WHERE id = ?", [[number] for number in numbers])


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


@process_state.on_reset
def _reset() -> None:
    global _unwritable_until
    _unwritable_until = 0.0
    _pending_counts.clear()
    _refused.clear()


def _as_row(entry: Entry) -> tuple[float, bytes]:
    return entry.time.timestamp(), orjson.dumps(vars(entry))


def _decoded(encoded: bytes) -> Entry | None:
    """Decode an entry. An earlier version may have written it, with other fields."""
    try:
        stored = {name: value for name, value in orjson.loads(encoded).items() if name in _FIELDS}
        stored["time"] = datetime.fromisoformat(stored["time"])
        return Entry(**stored)
    except (ValueError, LookupError, AttributeError, TypeError):
        return None


# Pending counts

MAX_KINDS = 20_000

_pending_counts: dict[str, Entry] = {}
_lock = threading.Lock()


def add_pending_counts(entries: Iterable[Entry], seconds: float) -> None:
    """Keep requests that get no record until they can be added to the rollups.

    Similar requests are summed in one row, so that a flood cannot fill the spool. This waits at
    most `seconds` for the disk. Counts that the file cannot take stay in memory.
    """
    if counts := list(map(_as_count, entries)):
        _merge_into_memory(counts)
        _counts_writer.submit([None], seconds)


def _as_count(entry: Entry) -> Entry:
    """Strip the entry to what the rollups need, so that nothing about the caller is kept."""
    blank = replace(entry, arguments="", answer="", error="", rivals="", address="", client="")
    return replace(blank, cache="", place="", places={}, missed={}, used_a_fallback=False)


def _kind_of(entry: Entry) -> str:
    """Return the key under which similar requests are summed.

    A request that may already be committed is kept apart, so that replay can look up its id.
    """
    if entry.may_be_committed:
        return entry.request_id
    caller = (entry.simulated, entry.key_id, entry.key_name, entry.team)
    result = (entry.outcome, entry.is_metered, entry.unanswered)
    return repr((f"{entry.time:%F %R}", entry.tool, *caller, *result))


def _merge_into_memory(entries: Iterable[Entry]) -> None:
    with _lock:
        for entry in entries:
            if (kind := _kind_of(entry)) in _pending_counts:
                _pending_counts[kind].times += entry.times
                _pending_counts[kind].duration_ms += entry.duration_ms
                _pending_counts[kind].quota_used += entry.quota_used
            elif len(_pending_counts) < MAX_KINDS:
                _pending_counts[kind] = entry


def _take_all() -> dict[str, Entry]:
    with _lock:
        taken = dict(_pending_counts)
        _pending_counts.clear()
    return taken


@contextmanager
def _taken_from_memory() -> Iterator[list[Entry]]:
    """Take the counts that are still in memory, and put them back if the block fails."""
    entries = list(_take_all().values())
    try:
        yield entries
    except Exception:
        _merge_into_memory(replace(entry, may_be_committed=True) for entry in entries)
        raise


def _save_pending_counts(requests: list[None]) -> list[None]:
    if counts := _take_all():
        rows = [
            (kind, orjson.dumps(vars(entry)), entry.times, entry.duration_ms, entry.quota_used)
            for kind, entry in counts.items()
        ]
        try:
            _write(_ADD_TO_COUNT, rows)
        except (sqlite3.Error, OSError):
            _merge_into_memory(counts.values())
    return []


_counts_writer = GroupCommit("count-saver", _save_pending_counts)


def _queue_counts() -> None:
    """Move the counts into the queue of records, so that they cannot change during a replay."""
    if not exists():
        return
    with opened() as spool:
        if spool.execute("SELECT 1 FROM counts").fetchone():
            query = "DELETE FROM counts RETURNING entry, times, duration_ms, quota_used"
            for encoded, times, duration, cost in spool.execute(query).fetchall():
                if entry := _decoded(encoded):
                    total = replace(entry, times=times, duration_ms=duration, quota_used=cost)
                    spool.execute(_APPEND, _as_row(total))


# Replay

REPLAY_BATCH = 100  # Each is one transaction, for which other writers wait.
RETRY_REFUSED_SECONDS = 30  # A record that the database rejects is skipped for this long.

_SEEN_BY_THE_CALLER = (
    *("outcome", "status", "error", "unanswered"),
    *("answer", "provider", "data_age_seconds", "used_a_fallback"),
)

_refused: TTLCache[str, bool] = TTLCache(10_000, RETRY_REFUSED_SECONDS)


def replay(seconds: float) -> bool:
    """Move spooled requests to the database for about `seconds`. Return whether time ran out."""
    with _taken_from_memory() as counts:
        _store(counts)
    _queue_counts()
    if not read(after=0, limit=1):
        return False
    until, last = time.monotonic() + seconds, 0
    try:
        with _replay_lock().acquire(blocking=False):
            while batch := read(after=last, limit=REPLAY_BATCH):
                if moved := _move(batch):
                    remove(moved)
                    if time.monotonic() > until:
                        return True
                last = max(batch)
    except Timeout:  # Another process is replaying.
        pass
    return False


def _replay_lock() -> FileLock:
    return FileLock(path().with_suffix(".lock"))


def _move(batch: Mapping[int, Entry | None]) -> list[int]:
    """Store a batch, and return the numbers of the entries that are now in the database."""
    due = {n: entry for n, entry in batch.items() if entry and entry.request_id not in _refused}
    try:
        _store(list(due.values()))
    except UNAVAILABLE:
        raise
    except Exception as error:
        if len(due) > 1:  # One bad record must not hold the others up.
            return [moved for number in due for moved in _move({number: due[number]})]
        for entry in due.values():
            _refused[entry.request_id] = True
            log.error("record refused by the database", request_id=entry.request_id, exc_info=error)
        return []
    return list(due)


def _store(entries: Sequence[Entry]) -> None:
    """Commit the entries that are not yet in the database, and correct those that are."""
    ids = [entry.request_id for entry in entries]
    stored = Record.objects.filter(request_id__in=ids)
    as_stored = {
        row.pop("request_id"): row for row in stored.values("request_id", *_SEEN_BY_THE_CALLER)
    }
    for entry in entries:
        if entry.request_id in as_stored:
            _correct(entry, replace(entry, **as_stored[entry.request_id]))
    counted = {*as_stored, *Receipt.objects.in_bulk(ids)}
    if not (new := [entry for entry in entries if entry.request_id not in counted]):
        return
    for key_id, at in {e.key_id: e.time for e in new if e.key_id and e.used_its_key}.items():
        limits.stamp_earlier_use(key_id, at)
    charged = [(e.subject, e.time.timestamp()) for e in new if e.key_id and e.is_charged]
    statements.commit([*recording.inserts_for(new), limits.counting_late(charged)])


def _correct(entry: Entry, stored: Entry) -> None:
    """Update a record to say what its caller saw.

    A commit can succeed after it has timed out, by which time the caller has been given a 503.
    """
    if entry.status == stored.status:
        return
    record = Record.objects.filter(request_id=entry.request_id, status=stored.status)
    with transaction.atomic():
        if record.update(**{name: getattr(entry, name) for name in _SEEN_BY_THE_CALLER}):
            undone = replace(
                stored, times=-1, duration_ms=-stored.duration_ms, quota_used=-stored.quota_used
            )
            statements.execute(usage.rollup_upsert([undone, entry]))
