"""Fills the history with made-up requests, spread over the last 30 days."""

import math
import random
import time
from datetime import UTC, datetime

from tools.weather.models import City
from weathermcp.history import tallies
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record
from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey
from weathermcp.storage import bulk, statements

DAYS = 30
BATCH = 20_000
KEYS = ["travel-agent", "support-bot", "ops-briefing", "claude-desktop", "field-app", "staging"]
TOOLS = [
    "get_weather",
    "get_forecast",
    "compare_weather",
    "get_alerts",
    "get_air_quality",
    "get_climate",
]
OUTCOMES = {"ok": 970, "tool_error": 22, "rate_limited": 5, "protocol_error": 2, "server_error": 1}


def add(count, seed=1):
    draw = random.Random(seed)
    for name in set(KEYS) - set(ApiKey.objects.values_list("name", flat=True)):
        issuing.issue(ApiKey(name=name))
    keys = [ApiKey.objects.get(name=name) for name in KEYS]
    places = [city.location for city in City.objects.order_by("-population")[:5000]]
    instants = sorted(_instant(draw) for _ in range(count))
    for first in range(0, count, BATCH):
        entries = [_entry(draw, at, keys, places) for at in instants[first : first + BATCH]]
        records = bulk.insertion(Record, [vars(entry) for entry in entries])
        statements.commit([records, tallies.addition(entries)])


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
    entry = Entry(
        time=datetime.fromtimestamp(instant, UTC),
        key_id=key.pk,
        key_name=key.name,
        client="bench 1.0",
        address="127.0.0.1",
        revision="2025-11-25",
        method="tools/call",
        tool=_popular(draw, TOOLS),
        arguments=f'{{"city":"{place.name}"}}',
        outcome=outcome,
        duration_ms=round(draw.lognormvariate(0.8, 0.5), 2),
        unanswered=outcome == "server_error",
        is_metered=outcome != "rate_limited",
    )
    if outcome != "ok":
        entry.error = "A made-up failure."
        return entry
    entry.place, entry.places, entry.cache = place.label, {place.id: place.label}, "hit"
    if draw.random() < 0.08:
        entry.cache, entry.upstream_ms = "miss", round(draw.lognormvariate(5, 0.4), 1)
        entry.duration_ms += entry.upstream_ms
    return entry
