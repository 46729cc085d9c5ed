from collections.abc import Sequence

from weathermcp.history import tallies, topics
from weathermcp.history.entries import Entry
from weathermcp.history.models import Receipt, Record
from weathermcp.storage import bulk
from weathermcp.storage.statements import Statement


def additions(entries: Sequence[Entry]) -> list[Statement]:
    """All that these requests add to the history: topics, records, receipts and usage totals."""
    stored = [(e, topics.about(e.arguments, e.places)) for e in entries if e.is_stored]
    return [
        topics.addition(topic for _, topic in stored),
        bulk.insertion(Record, [vars(entry) | {"topic_id": topic.id} for entry, topic in stored]),
        bulk.insertion(Receipt, [vars(entry) for entry in entries if not entry.is_stored]),
        tallies.addition(entries),
    ]
