"""What the dashboard shows. Every figure comes from the usage totals, and links to its requests."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.http import HttpRequest

from weathermcp.console import display
from weathermcp.console.advice import setting_warnings
from weathermcp.console.charts import Chart, Column, Series
from weathermcp.health import checks
from weathermcp.history import usage
from weathermcp.history.models import Outcome
from weathermcp.history.usage import Dimension, Figures, Ranked, RecentSpans
from weathermcp.keys import snippets
from weathermcp.keys.models import ApiKey
from weathermcp.storage.counters import Span
from weathermcp.upstream import budget, services

TOP = 6
PERCENTILES = {50: "good", 95: "accent", 99: "warn"}


class Range(NamedTuple):
    span: Span
    length: int
    label_format: str


RANGES = {
    "hour": Range("minute", 60, "%H:%M"),
    "day": Range("hour", 24, "%H:%M"),
    "week": Range("day", 7, "%a %d"),
    "month": Range("day", 30, "%d %b"),
}


class Tile(NamedTuple):
    label: str
    value: str
    url: str
    note: str = ""


def context(request: HttpRequest) -> dict[str, Any]:
    name = request.GET.get("range", "")
    name = name if name in RANGES else "day"
    recent = RecentSpans(RANGES[name].span, RANGES[name].length, time.time())
    whole, steps = usage.figures(recent)
    results = checks.all_results()

    def url(**filters: object) -> str:
        return display.history_url(time__gte=_iso(recent.steps[0]), **filters)

    return {
        "title": "Dashboard",
        "ranges": list(RANGES),
        "range": name,
        "warnings": setting_warnings(),
        "is_new": not whole.calls and not usage.all_time().exists(),
        "has_keys": ApiKey.objects.exists(),
        "endpoint": snippets.endpoint_url(request),
        "tiles": _tiles(whole, url),
        "charts": _charts(recent, steps, RANGES[name].label_format),
        "rankings": _rankings(recent, url),
        "quotas": _quotas(),
        "misses_url": url(cache="miss"),
        "results": results,
        "status": checks.overall(results),
        "expiring_keys": ApiKey.objects.expiring_soon(),
    }


def _tiles(whole: Figures, url: Callable[..., str]) -> list[Tile]:
    error_share = display.percent(100 * whole.errors / whole.calls) if whole.calls else ""
    latencies = {rank: whole.latency_ms(rank) for rank in PERCENTILES}
    return [
        Tile("Requests", f"{whole.calls:,}", url()),
        Tile("Errors", f"{whole.errors:,}", url(outcome="errors"), error_share),
        Tile("Availability", display.percent(whole.answered_percent, 2), url(outcome="unanswered")),
        Tile("Cache hits", display.percent(whole.cache_hit_percent), url(cache="hit")),
        *(
            # From the lower edge of its bucket, since the percentile itself is an estimate.
            Tile(
                f"p{rank} latency",
                display.milliseconds(ms),
                url(slower_than=usage.bucket_floor(ms or 0)),
            )
            for rank, ms in latencies.items()
        ),
    ]


def _charts(recent: RecentSpans, steps: dict[int, Figures], label_format: str) -> list[Chart]:
    columns = [
        Column(
            datetime.fromtimestamp(starts, UTC).strftime(label_format),
            display.history_url(time__gte=_iso(starts), time__lt=_iso(starts + recent.steps.step)),
        )
        for starts in steps
    ]

    def series(name: str, tone: str, value: Callable[[Figures], float | None]) -> Series:
        return Series(name, tone, [value(step) for step in steps.values()])

    def outcomes(name: str, tone: str, *values: str) -> Series:
        return series(
            name, tone, lambda step: sum(step.counts[Dimension.OUTCOME][v] for v in values)
        )

    errors = [
        outcomes("Tool", "warn", Outcome.TOOL_ERROR),
        outcomes(
            "Refused", "quiet", Outcome.UNAUTHORIZED, Outcome.RATE_LIMITED, Outcome.PROTOCOL_ERROR
        ),
        outcomes("Server", "bad", Outcome.SERVER_ERROR),
    ]
    latencies = [
        Series(f"p{rank}", tone, [step.latency_ms(rank) for step in steps.values()])
        for rank, tone in PERCENTILES.items()
    ]
    requests = [
        outcomes("OK", "accent", Outcome.OK),
        series("Errors", "bad", lambda step: step.errors),
    ]
    hits = [series("Hits", "good", lambda step: step.cache_hit_percent)]
    return [
        Chart("Requests", columns, bars=requests),
        Chart("Errors", columns, bars=errors),
        Chart("Latency", columns, lines=latencies, unit="ms"),
        Chart("Cache hit rate", columns, lines=hits, unit="%"),
    ]


def _rankings(recent: RecentSpans, url: Callable[..., str]) -> list[dict[str, object]]:
    def ranking(title: str, dimension: str, link: Callable[[Ranked], str]) -> dict[str, object]:
        top = usage.ranking(recent.tallies(), dimension, TOP)
        rows = [(row, link(row), round(100 * row.calls / top[0].calls)) for row in top]
        return {"title": title, "rows": rows}

    return [
        ranking(
            "Top keys",
            Dimension.KEY,
            lambda row: url(key=row.value) if row.value.isdigit() else url(key_name=row.label),
        ),
        ranking("Top tools", Dimension.TOOL, lambda row: url(tool=row.value)),
        ranking("Top places", Dimension.PLACE, lambda row: url(q=row.label)),
    ]


def _quotas() -> list[tuple[str, str, float, int]]:
    return [
        (quota.title, "today" if period == "day" else f"this {period}", used, quota.limits[period])
        for quota in sorted(services.quotas(), key=lambda quota: (not quota.in_flight, quota.title))
        for period, used in budget.used(quota).items()
        if period in ("hour", "day", "month")
    ]


def _iso(instant: int) -> str:
    return f"{datetime.fromtimestamp(instant, UTC):%Y-%m-%dT%H:%MZ}"
