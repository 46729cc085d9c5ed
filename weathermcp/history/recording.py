"""Records requests. `write` is called for each one before its reply is sent.

One thread commits the entries of all the waiting requests in one transaction, along with their
usage rollups and their keys' counters. An entry counts as written only when its record, or its
receipt, is in the database. The caller puts any other entry in the `spool`.
"""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import structlog
from django import db
from django.db import transaction

from weathermcp.core import process_state
from weathermcp.core.deadline import Deadline
from weathermcp.history import missed, privacy, search, usage
from weathermcp.history.entries import Entry, claims_of, log_request, storable_json
from weathermcp.history.models import WORKER, Outcome, Receipt, Record
from weathermcp.keys import limits
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.messages import METERED
from weathermcp.storage import availability, bulk, connections, markers, statements
from weathermcp.storage.counters import address_subject, start_of
from weathermcp.storage.statements import Statement
from weathermcp.storage.threads import GroupCommit

QUICK_FAILURE_SECONDS = 0.2

_DELETE_RECEIPT = "DELETE FROM history_receipt WHERE request_id = %s"
_receipts_to_delete: deque[str] = deque()  # Request ids. The next transaction deletes them.

log = structlog.get_logger()


def write(entries: Sequence[Entry], seconds: float) -> bool:
    """Commit the entries, waiting at most `seconds`. Return whether they were committed."""
    if not availability.is_up():
        return False
    for entry in entries:
        entry.may_be_committed = True
    if is_committed := _group.submit(entries, seconds):
        _receipts_to_delete.extend(entry.request_id for entry in entries if not entry.is_stored)
    return is_committed


def record_background_work(key: ApiKey | None, name: str, quota_used: float, summary: str) -> None:
    """Record what a job spent on a key's behalf, so that it shows in the history and in usage.

    It counts against none of the key's rate limits, and is no use of the key.
    """
    entry = Entry(method=name, client=WORKER, quota_used=round(quota_used, 3), answer=summary)
    entry.arguments = storable_json({"job": name})  # So that a search finds it.
    if key:
        entry.key_id, entry.key_name, entry.team = key.pk, key.name, key.team or None
    privacy.apply(entry)
    statements.commit(inserts_for([entry]))


def inserts_for(entries: Sequence[Entry]) -> list[Statement]:
    """Build the statements that add the requests' topics, records, receipts and rollups."""
    stored = [(e, search.topic_of(e.arguments, e.places, e.missed)) for e in entries if e.is_stored]
    return [
        search.topic_upsert(topic for _, topic in stored),
        bulk.insertion(Record, [vars(entry) | {"topic_id": topic.id} for entry, topic in stored]),
        bulk.insertion(Receipt, [vars(entry) for entry in entries if not entry.is_stored]),
        usage.rollup_upsert(entries),
    ]


def _commit_as_bookkeeping(entries: list[Entry]) -> Sequence[Entry]:
    with connections.use_partition(connections.BOOKKEEPING):
        return _commit(entries)


_group = GroupCommit("history-writer", _commit_as_bookkeeping)


def _commit(entries: Sequence[Entry], *, may_retry: bool = True) -> Sequence[Entry]:
    """Commit the entries together, and return those that are not in the database afterwards."""
    if not availability.is_up():
        return entries
    started = time.monotonic()
    try:
        _transact(entries)
    except connections.UNAVAILABLE as error:
        connections.close()
        # A connection that died in mid-batch fails at once, and a new one may work.
        if may_retry and time.monotonic() - started < QUICK_FAILURE_SECONDS:
            return _commit(entries, may_retry=False)
        availability.report_failure(error)
        return entries
    except Exception as error:
        if len(entries) == 1:
            return _handle_rejection(entries[0], error)
        # One bad or repeated entry must not fail its neighbours.
        return [unwritten for entry in entries for unwritten in _commit([entry])]
    return []


def _handle_rejection(entry: Entry, error: Exception) -> list[Entry]:
    """Return the rejected entry as unwritten, unless an earlier attempt did commit it."""
    with suppress(db.Error):
        if any(kind.objects.filter(request_id=entry.request_id) for kind in (Record, Receipt)):
            limits.settle(claims_of([entry]), time.time(), {})
            return []
    log.error("record refused by the database", request_id=entry.request_id, exc_info=error)
    probe_write()  # Finds out whether the database rejects every record, or just this one.
    return [entry]


def _transact(entries: Sequence[Entry]) -> None:
    claims = claims_of(entries)
    limits.stamp_last_use({e.key_id for e in entries if e.key_id and e.used_its_key})
    now = time.time()
    done = [[_receipts_to_delete.popleft()] for _ in range(len(_receipts_to_delete))]
    cleanup = Statement(_DELETE_RECEIPT, done)
    totals = statements.commit([cleanup, *inserts_for(entries), limits.counting(claims, now)])
    limits.settle(claims, now, dict(totals))
    for entry in entries:
        if entry.is_stored:
            log_request(entry)


# Caps on the number of records

# The most records that one process stores in one clock hour.
REFUSALS_PER_SOURCE = 60
REFUSALS_WITHOUT_A_KEY = 600
OTHER_MESSAGES_PER_KEY = 600  # Pings, notifications, lists, and whatever is not understood.

_records_this_hour: Counter[Hashable] = Counter()
_current_hour = 0
_caps_lock = threading.Lock()
process_state.on_reset(_records_this_hour.clear)


def apply_caps(entry: Entry) -> None:
    """Decide whether the entry gets a record, or is only counted in the rollups.

    Rate limits do not cover refusals, pings or lists, so without a cap a flood of those could fill
    the database. A key's tool call, resource read or prompt always gets a record.
    """
    global _current_hour
    if entry.missed:
        _cap_missed_names(entry)
    caps: dict[Hashable, int]
    if entry.outcome in (Outcome.UNAUTHORIZED, Outcome.RATE_LIMITED) or not entry.key_name:
        caps = {entry.key_id or address_subject(entry.address): REFUSALS_PER_SOURCE}
        if entry.key_id is None:
            caps["without a key"] = REFUSALS_WITHOUT_A_KEY
    elif entry.is_metered or (entry.status == 503 and entry.method in ("", *METERED)):
        return
    else:
        caps = {("other", entry.key_id or entry.key_name): OTHER_MESSAGES_PER_KEY}
    with _caps_lock:
        if (hour := start_of("hour", time.time())) != _current_hour:
            _current_hour = hour
            _records_this_hour.clear()
        entry.is_stored = all(_records_this_hour[source] < cap for source, cap in caps.items())
        if entry.is_stored:
            _records_this_hour.update(caps.keys())


# The most different names that one process counts as missed for one caller in one day (UTC).
MISSED_NAMES_PER_CALLER = 200

_missed_today: dict[tuple[int, int | str], set[int]] = {}  # Hashes, by the day and the caller.
process_state.on_reset(_missed_today.clear)


def _cap_missed_names(entry: Entry) -> None:
    """Keep a flood of junk names out of the rollups. The records still hold them, as arguments."""
    today = start_of("day", time.time())
    with _caps_lock:
        if _missed_today and next(iter(_missed_today))[0] != today:
            _missed_today.clear()
        counted = _missed_today.setdefault((today, entry.key_id or entry.key_name), set())
        for name in list(entry.missed):
            digest = hash(missed.fold(name))
            if digest in counted or len(counted) < MISSED_NAMES_PER_CALLER:
                counted.add(digest)
            else:
                del entry.missed[name]


# The write probe

# Anyone can call /readyz, so a probe's result is reused for this long.
PROBE_TTL_SECONDS = 1.0
PROBE_TIMEOUT_SECONDS = 3.0


_probe_lock = threading.RLock()
_probed_at = -math.inf


def can_record(*, must_be_sure: bool = False) -> bool:
    """Return whether the database takes writes, probing it unless a recent probe has done so.

    With `must_be_sure`, only a probe that ended after this call began is recent enough.
    """
    asked_at = time.monotonic()
    connections.release()
    # During an outage, do not wait for another thread's probe: the answer is already no.
    if _probe_lock.acquire(timeout=PROBE_TIMEOUT_SECONDS + 1 if availability.is_up() else 0):
        try:
            trusted_seconds = 0 if must_be_sure and availability.is_up() else PROBE_TTL_SECONDS
            if asked_at - _probed_at >= trusted_seconds:
                probe_write()
        finally:
            _probe_lock.release()
    return availability.is_up()


def probe_write() -> None:
    """Write a record, roll it back, and tell `availability` whether that worked."""
    global _probed_at
    # Dated 1970, so that it locks no rollup that real requests are updating.
    entry = Entry(time=datetime.fromtimestamp(0, UTC))
    connections.release()
    with (
        _probe_lock,
        connections.use_partition(connections.BOOKKEEPING),
        Deadline.after(PROBE_TIMEOUT_SECONDS),
    ):
        try:
            with transaction.atomic():
                for statement in inserts_for([entry]):
                    statements.execute(statement)
                transaction.set_rollback(True)
            markers.touch("write-probe")  # A full disk shows only when something is committed.
        except db.Error as error:
            connections.close()
            availability.report_failure(error)
        else:
            availability.report_recovery()
        _probed_at = time.monotonic()
