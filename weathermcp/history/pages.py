"""A page of the selected records, in a bounded time however long the history is."""

import time
from datetime import datetime, timedelta

from django.db.models import Max, Min, QuerySet

from weathermcp.history.models import Record
from weathermcp.history.selection import Selection
from weathermcp.storage import paging, planning
from weathermcp.storage.paging import Batch

SCAN_SECONDS = 0.15
RECORDS_A_STEP = 250_000


def page_of(chosen: Selection, cursor: str | None, size: int) -> Batch[Record]:
    """If time runs out, the page is short, and its cursor is where the search has got to."""
    # Each of the other filters has an index in the order of time.
    if len(chosen.conditions) < 2 and "slower_than" not in chosen.conditions:
        return paging.newest_first(chosen.records(), "time", cursor, size)
    records = paging.after(chosen.records(), "time", cursor)
    found = planning.fetch_if_quick(records[: size + 1])
    if found is not None:
        return paging.batch_of(found, "time", size)
    newest = paging.read_cursor(cursor)[0] if cursor else chosen.until
    return _step_by_step(records, chosen.since, newest, size)


def _step_by_step(
    records: QuerySet[Record], since: datetime | None, until: datetime | None, size: int
) -> Batch[Record]:
    gives_up_at = time.monotonic() + SCAN_SECONDS
    ends = Record.objects.aggregate(Min("time"), Max("time"), Min("pk"), Max("pk"))
    if ends["pk__max"] is None:
        return Batch([], None)
    share = min(1, RECORDS_A_STEP / (ends["pk__max"] - ends["pk__min"] + 1))
    step = max(timedelta(seconds=1), (ends["time__max"] - ends["time__min"]) * share)
    oldest = max(ends["time__min"], since or ends["time__min"])
    reached = min(ends["time__max"], until or ends["time__max"])
    found: list[Record] = []
    left = records
    while True:
        reached -= step
        this_step = left.filter(time__gte=reached)[: size + 1]
        found += planning.fetch_by_the_narrowest_filter(this_step)
        if len(found) > size or reached <= oldest:
            return paging.batch_of(found, "time", size)
        if time.monotonic() > gives_up_at:
            return Batch(found, paging.cursor_at(reached))
        left = records.filter(time__lt=reached)
