"""Fills the history with made-up requests, spread over the last 30 days."""

import json
import math
import random
import time
from datetime import UTC, datetime

from django.db import connection
from django.db.models import F

from tools.weather import gazetteer
from weathermcp.history import recording
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record, UsageRollup
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey
from weathermcp.storage import statements

DAYS = 30
BATCH = 20_000
KEYS = ["travel-agent", "support-bot", "ops-briefing", "claude-desktop", "field-app", "staging"]
TEAMS = {"travel-agent": "Travel", "support-bot": "Support", "field-app": "Travel"}
STARTS = ["today", "tomorrow", "weekend", "tonight", "next week"]
ANSWER = "{}: partly cloudy, 8 to 14 °C, with light rain from 17:00. " + "A made-up answer. " * 12
TOOLS = [
    "get_weather",
    "get_forecast",
    "compare_weather",
    "get_alerts",
    "get_air_quality",
    "get_climate",
]
OUTCOMES = {"ok": 970, "tool_error": 22, "rate_limited": 5, "protocol_error": 2, "server_error": 1}


def add(count):
    draw = random.Random(1)
    for name in set(KEYS) - set(ApiKey.objects.values_list("name", flat=True)):
        issuing.issue(ApiKey(name=name, team=TEAMS.get(name, "")))
    keys = [ApiKey.objects.get(name=name) for name in KEYS]
    places = gazetteer.largest_cities(5000)
    instants = sorted(_instant(draw) for _ in range(count))
    for first in range(0, count, BATCH):
        entries = [_entry(draw, at, keys, places) for at in instants[first : first + BATCH]]
        statements.commit(recording.inserts_for(entries))


def multiply(times):
    """Each record again, with a new id. PostgreSQL does this far faster than `add` would."""
    copied = [f.column for f in Record._meta.concrete_fields if f.name not in ("id", "request_id")]
    columns = ", ".join(f'"{name}"' for name in copied)
    with connection.schema_editor(atomic=False) as editor:
        for index in Record._meta.indexes:
            editor.remove_index(Record, index)
        editor.execute(
            f"INSERT INTO history_record (request_id, {columns}) "  # noqa: S608
            f"SELECT left(request_id, 12) || left(md5(request_id || copy), 20), {columns} "
            "FROM history_record, generate_series(2, %s) AS copy",
            [times],
        )
        for index in Record._meta.indexes:
            editor.add_index(Record, index)
    sums = ("calls", "errors", "duration_ms", "quota_used")
    UsageRollup.objects.update(**{name: F(name) * times for name in sums})


def _instant(draw):
    """More by day than by night."""
    while True:
        instant = time.time() - draw.random() * DAYS * 86_400
        if draw.random() < 0.6 - 0.4 * math.cos(math.tau * (instant / 86_400 - 0.08)):
            return instant


def _popular(draw, items):
    """Zipf's law, nearly: the n-th item is drawn about 1/n as often as the first."""
    return items[int((len(items) + 1) ** draw.random()) - 1]


def _entry(draw, instant, keys, places):
    key, place = _popular(draw, keys), _popular(draw, places)
    (outcome,) = draw.choices(list(OUTCOMES), list(OUTCOMES.values()))
    # Most of the tool errors are names that were typed wrongly, each in its own way.
    typo = "".join(draw.choices("abcdefghijklmnop", k=3)) if outcome == "tool_error" else ""
    entry = Entry(
        request_id=f"{int(instant * 1000):012x}{draw.getrandbits(80):020x}",
        time=datetime.fromtimestamp(instant, UTC),
        key_id=key.pk,
        key_name=key.name,
        team=key.team or None,
        detail="full",
        client="bench 1.0",
        address="127.0.0.1",
        revision="2025-11-25",
        method="tools/call",
        tool=_popular(draw, TOOLS),
        arguments=json.dumps({"city": place.name + typo, "start": _popular(draw, STARTS)}),
        outcome=outcome,
        duration_ms=round(draw.lognormvariate(0.8, 0.5), 2),
        unanswered=outcome == "server_error",
        is_metered=outcome != "rate_limited",
    )
    if outcome != "ok":
        entry.error = "A made-up failure."
        if typo:
            entry.missed = {place.name + typo: (place.id, place.label)}
        return entry
    entry.place, entry.places, entry.cache = place.label, {place.id: place.label}, "hit"
    entry.answer, entry.provider = ANSWER.format(place.label), "open-meteo"
    entry.data_age_seconds = draw.randrange(1800)
    if draw.random() < 0.002:
        entry.provider, entry.used_a_fallback = "met-norway", True
    if draw.random() < 0.08:
        entry.quota_used = 2.67
        entry.cache, entry.upstream_ms = "miss", round(draw.lognormvariate(5, 0.4), 1)
        entry.duration_ms += entry.upstream_ms
    return entry
