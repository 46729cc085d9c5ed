"""Formatting that the console's pages share: badges, meters, times, links and downloads."""

import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from itertools import chain
from urllib.parse import urlencode

import orjson
from django.http import StreamingHttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from weathermcp.core import dates
from weathermcp.history.models import Outcome, Record

FILTER_LABELS = {"since": "From", "until": "To"}  # Where an input's label is not its name.


def pill(tone: str, text: object) -> str:
    """Return a coloured badge. `tone` is accent, good, warn, bad or quiet."""
    return format_html('<span class="pill {}">{}</span>', tone, text)


def link(url: str, text: object) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


def meter(used: float, limit: float) -> str:
    if not limit:
        return format_html('{} <span class="quiet">(no limit)</span>', f"{used:,.0f}")
    return format_html(
        '<span class="usage">{} <span class="quiet">of {}</span>'
        '<span class="meter {}"><span style="width: {}%"></span></span></span>',
        f"{used:,.0f}",
        f"{limit:,}",
        "bad" if used >= limit else "warn" if used >= 0.8 * limit else "accent",
        f"{min(100, 100 * used / limit):.1f}",
    )


def ago(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    is_recent = (timezone.now() - moment).total_seconds() < 60
    words = "just now" if is_recent else f"{timesince(moment, depth=1)} ago"
    return format_html('<span title="{} UTC">{}</span>', f"{moment:%Y-%m-%d %H:%M:%S}", words)


def milliseconds(value: float | None) -> str:
    if value is None:
        return "\N{EN DASH}"
    if value >= 1000:
        return f"{value / 1000:.1f} s"
    return f"{value:.1f} ms" if value < 10 else f"{value:.0f} ms"


def percent(value: float | None, digits: int = 1, *, of_failures: bool = False) -> str:
    """Round towards the worse figure, so that 100%, or 0% of failures, means no failure at all."""
    if value is None:
        return "\N{EN DASH}"
    rounded = math.ceil if of_failures else math.floor
    return f"{rounded(round(value * 10**digits, 6)) / 10**digits:g}%"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    now = timezone.now()
    return timesince(now - timedelta(seconds=seconds), now)


def outcome(record: Record) -> str:
    tones = {Outcome.OK: "good", Outcome.SERVER_ERROR: "bad", Outcome.TOOL_ERROR: "warn"}
    return pill(tones.get(Outcome(record.outcome), "quiet"), record.get_outcome_display())


def old_and_new(values: Sequence[object]) -> str:
    """Describe one field's change in an audit entry."""
    if values[0] == values[1]:
        return "changed"  # The field is masked, as a password is, or the entry holds no values.
    shown = (", ".join(map(str, value)) if isinstance(value, list) else value for value in values)
    old, new = ("none" if value is None or value == "" else value for value in shown)
    return f"{old} \N{RIGHTWARDS ARROW} {new}"


def indented(document: object) -> str:
    return orjson.dumps(document, option=orjson.OPT_INDENT_2).decode()


def problem(error: Exception) -> str:
    """Return a filter error's message, with the label that its input has on the page."""
    name, _, said = str(error).partition(": ")
    return f"{FILTER_LABELS[name]}: {said}" if name in FILTER_LABELS else str(error)


def query(**values: object) -> str:
    """Return a query string. Datetimes are written in the form that the history's filters read."""
    return urlencode(
        {
            name: dates.as_text(value) if isinstance(value, datetime) else value
            for name, value in values.items()
            if value is not None
        },
        safe=":",
    )


def history_url(**filters: object) -> str:
    return f"{reverse('admin:history_record_changelist')}?{query(**filters)}"


def range_words(since: datetime | None, until: datetime | None) -> dict[str, str]:
    """Say how a From and a To were read, under the names of their filters."""
    ends = (("since", "From", since), ("until", "Before", until))
    return {
        name: f"{word} {dates.as_text(at.replace(microsecond=0)).replace('T', ' ')}"
        for name, word, at in ends
        if at
    }


def dated_name(name: str, since: datetime | None, until: datetime | None) -> str:
    """Add a range to a file's name, as in usage-2026-12-01-to-2026-12-31. Both days are in it."""

    def stamp(at: datetime, days_back: int = 0) -> str:
        if at.timestamp() % 86_400:
            return f"{at.date()}T{at:%H%M}"
        return str(date.fromordinal(max(1, at.toordinal() - days_back)))

    end = stamp(until, days_back=1) if until else timezone.now().date()
    return f"{name}-{stamp(since)}-to-{end}" if since else f"{name}-to-{end}"


def csv_file(name: str, lines: Iterable[str]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        chain(["\ufeff"], lines),  # The byte-order mark tells Excel that this is UTF-8.
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
