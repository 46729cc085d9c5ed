"""Fills the columns that version 1.0's records lack, so that no other code has to allow for them.

Each batch is its own transaction, and only incomplete records are read. So memory does not grow
with the history, and a run that was killed goes on where it stopped.
"""

from collections.abc import Sequence
from typing import Any

from django.db import migrations, transaction
from django.db.models import Max, Min, Q

from weathermcp.history.search import NO_TOPIC, topic_of

BATCH = 1000
DAY_SECONDS = 86_400
COLUMNS = ("answer", "provider", "rivals", "used_a_fallback", "detail", "is_metered", "topic_id")
# Version 1.0 did not note which requests did work. Nearly all of these did, unless refused.
METERED = ("tools/call", "resources/read", "prompts/get")
REFUSED = ("unauthorized", "rate_limited")

COMPLETE = """
    UPDATE history_record SET
        answer = coalesce(answer, ''),
        provider = coalesce(provider, ''),
        rivals = coalesce(rivals, ''),
        used_a_fallback = coalesce(used_a_fallback, false),
        detail = coalesce(detail, 'request_only'),
        is_metered = coalesce(is_metered, %s),
        topic_id = coalesce(topic_id, %s)
    WHERE id = %s
"""


def complete_records(apps: Any, schema_editor: Any) -> None:
    has_a_null = Q(*((column, None) for column in COLUMNS), _connector=Q.OR)
    incomplete = apps.get_model("history", "Record").objects.filter(has_a_null)
    ids = incomplete.aggregate(first=Min("id", default=1), last=Max("id", default=0))
    fields = ("id", "simulated", "time", "method", "outcome", "arguments", "place", "topic_id")
    records = incomplete.values_list(*fields, named=True)
    # By ranges of ids, so that no query plan can scan the whole table for each batch.
    for first in range(ids["first"], ids["last"] + 1, BATCH):
        batch = list(records.filter(id__gte=first, id__lt=first + BATCH))
        with transaction.atomic(), schema_editor.connection.cursor() as cursor:
            topic_ids = store_topics(apps, [each for each in batch if each.topic_id is None])
            cursor.executemany(
                COMPLETE, [(did_work(each), topic_ids.get(each.id), each.id) for each in batch]
            )


def did_work(record: Any) -> bool:
    return record.method in METERED and record.outcome not in REFUSED


def store_topics(apps: Any, records: Sequence[Any]) -> dict[int, int]:
    """Store the records' topics, and return each record's topic id by its own id.

    A record has only its places' labels. Their ids are in the totals by place for its day.
    """
    totals = apps.get_model("history", "Tally").objects.filter(
        simulated__in={record.simulated for record in records},
        span="day",
        dimension="place",
        starts__in={day_of(record) for record in records},
        label__in={label for record in records for label in labels_of(record)},
    )
    rows = totals.order_by("value").values_list("simulated", "starts", "label", "value")
    place_ids = {(simulated, day, label): value for simulated, day, label, value in rows}
    topics = {}
    for record in records:
        places = {
            place_ids.get((record.simulated, day_of(record), label), label): label
            for label in labels_of(record)
        }
        topics[record.id] = topic_of(record.arguments, places)
    model = apps.get_model("history", "Topic")
    model.objects.bulk_create(
        [model(**topic._asdict()) for topic in set(topics.values()) if topic.id != NO_TOPIC],
        ignore_conflicts=True,
    )
    return {record_id: topic.id for record_id, topic in topics.items()}


def day_of(record: Any) -> int:
    return int(record.time.timestamp()) // DAY_SECONDS * DAY_SECONDS


def labels_of(record: Any) -> list[str]:
    return list(filter(None, record.place.split("; ")))


def delete_totals_by_set_of_places(apps: Any, schema_editor: Any) -> None:
    """Nothing has read these since version 1.0, and they can name a caller's own coordinates."""
    apps.get_model("history", "Tally").objects.filter(dimension="places").delete()


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("history", "0004_receipts")]

    operations = [
        migrations.RunPython(complete_records, migrations.RunPython.noop),
        migrations.RunPython(delete_totals_by_set_of_places, migrations.RunPython.noop),
    ]
