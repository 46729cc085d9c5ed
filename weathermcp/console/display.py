"""Small things that many admin pages show the same way."""

from datetime import datetime
from urllib.parse import urlencode

from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.timesince import timesince


def pill(tone: str, text: object) -> str:
    """The tones are accent, good, warn, bad and quiet."""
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


def percent(value: float | None, digits: int = 1) -> str:
    if value is None:
        return "\N{EN DASH}"
    # Rounded down, so that 100% means no failure at all.
    return f"{int(value * 10**digits + 1e-6) / 10**digits:g}%"


def history_url(**filters: object) -> str:
    return f"{reverse('admin:history_record_changelist')}?{urlencode(filters)}"
