"""The Dashboard tab. Every figure comes from the usage totals, and links to its requests."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.http import HttpRequest

from weathermcp.console import display, go_live
from weathermcp.console.charts import Chart, Column, Series
from weathermcp.health import checks, notices, report
from weathermcp.history import usage
from weathermcp.history.models import Outcome
from weathermcp.history.selection import ERRORS, REFUSALS
from weathermcp.history.usage import Dimension, Figures, Ranked, RecentSpans
from weathermcp.keys import snippets
from weathermcp.keys.models import ApiKey
from weathermcp.storage.counters import Period
from weathermcp.upstream import budget, services

TOP = 6
PERCENTILES = {50: "good", 95: "accent", 99: "warn"}


class Range(NamedTuple):
    span: Period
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
    note: str = ""  # How many requests the link lists, if the value is not that number.


def context(request: HttpRequest) -> dict[str, Any]:
    name = request.GET.get("range", "")
    name = name if name in RANGES else "day"
    recent = RecentSpans(RANGES[name].span, RANGES[name].length, time.time())
    whole, steps = usage.figures(recent)
    results = checks.all_results()

    def url(**filters: object) -> str:
        return display.history_url(since=_instant(recent.steps[0]), **filters)

    return {
        "title": "Dashboard",
        "ranges": list(RANGES),
        "range": name,
        "to_do": go_live.to_do(for_an_admin=request.user.is_superuser),
        "is_new": not whole.calls and not usage.all_time().exists(),
        "has_keys": ApiKey.objects.exists(),
        "endpoint": snippets.endpoint_url(request),
        "tiles": _tiles(whole, url),
        "charts": _charts(recent, steps, RANGES[name].label_format),
        "rankings": _rankings(recent, url),
        "quotas": _quotas(),
        "results": results,
        "status": checks.overall(results),
        "effects": report.effects_of(results),
        "notices": notices.current(),
    }


def _tiles(whole: Figures, url: Callable[..., str]) -> list[Tile]:
    availability = whole.counts[Dimension.AVAILABILITY]
    kind = "unanswered" if availability["unanswered"] else "answered"
    error_share = (
        display.percent(100 * whole.errors / whole.calls, of_failures=True) if whole.calls else ""
    )
    hits = whole.counts[Dimension.CACHE]["hit"]
    return [
        Tile("Requests", f"{whole.calls:,}", url()),
        Tile("Errors", f"{whole.errors:,}", url(outcome="errors"), error_share),
        Tile(
            "Availability",
            display.percent(whole.answered_percent, 2),
            url(outcome=kind),
            f"{availability[kind]:,} {kind}",
        ),
        Tile(
            "Cache hits",
            display.percent(whole.cache_hit_percent),
            url(cache="hit"),
            f"{hits:,} from the cache",
        ),
        *(_latency_tile(whole, rank, url) for rank in PERCENTILES),
    ]


def _latency_tile(whole: Figures, rank: int, url: Callable[..., str]) -> Tile:
    """Link to the calls in the percentile's latency bucket or above, since it is an estimate."""
    latency = whole.latency_ms(rank)
    floor = usage.bucket_floor(latency or 0)
    which = f"over {display.milliseconds(floor).replace('.0', '')}" if floor else "timed"
    note = f"{whole.slower_than(floor):,} {which}"
    return Tile(f"p{rank} latency", display.milliseconds(latency), url(slower_than=floor), note)


def _charts(recent: RecentSpans, steps: dict[int, Figures], label_format: str) -> list[Chart]:
    def urls(**filters: object) -> list[str]:
        return [
            display.history_url(
                since=_instant(starts), until=_instant(starts + recent.steps.step), **filters
            )
            for starts in steps
        ]

    def columns(**filters: object) -> list[Column]:
        labels = (_instant(starts).strftime(label_format) for starts in steps)
        return list(map(Column, labels, urls(**filters)))

    def each(value: Callable[[Figures], float | None]) -> list[float | None]:
        return [value(step) for step in steps.values()]

    def outcomes(name: str, tone: str, outcome: str, values: Sequence[str] = ()) -> Series:
        counts = each(lambda s: sum(s.counts[Dimension.OUTCOME][v] for v in values or [outcome]))
        return Series(name, tone, counts, urls(outcome=outcome))

    requests = [outcomes("OK", "accent", Outcome.OK), outcomes("Errors", "bad", "errors", ERRORS)]
    errors = [
        outcomes("Tool", "warn", Outcome.TOOL_ERROR),
        outcomes("Refused", "quiet", "refused", REFUSALS),
        outcomes("Server", "bad", Outcome.SERVER_ERROR),
    ]
    latencies = [
        Series(f"p{rank}", tone, [step.latency_ms(rank) for step in steps.values()])
        for rank, tone in PERCENTILES.items()
    ]
    hits = Series("Hits", "good", each(lambda step: step.cache_hit_percent))
    fallbacks = each(lambda step: step.counts[Dimension.FALLBACK].total())
    stale = each(lambda step: step.counts[Dimension.CACHE]["stale"])
    return [
        Chart("Requests", columns(), bars=requests),
        Chart("Errors", columns(outcome="errors"), bars=errors),
        Chart("Latency", columns(slower_than=0), lines=latencies, unit="ms"),
        Chart("Cache hit rate", columns(cache="hit"), lines=[hits], unit="%"),
        Chart(
            "Answers from a fallback",
            columns(source="fallback"),
            bars=[Series("Calls", "warn", fallbacks, urls(source="fallback"))],
        ),
        Chart(
            "Stale answers",
            columns(cache="stale"),
            bars=[Series("Calls", "warn", stale, urls(cache="stale"))],
        ),
    ]


def _rankings(recent: RecentSpans, url: Callable[..., str]) -> list[dict[str, object]]:
    def ranking(title: str, dimension: str, link: Callable[[Ranked], str]) -> dict[str, object]:
        top = usage.ranking(recent.rollups(), dimension, TOP)
        if dimension == Dimension.KEY:  # Show a key's current name, since it may have been renamed.
            names = {str(pk): name for pk, name in ApiKey.objects.values_list("pk", "name")}
            top = [row._replace(label=names.get(row.value, row.label)) for row in top]
        rows = [(row, link(row), round(100 * row.calls / top[0].calls)) for row in top]
        return {"title": title, "rows": rows}

    return [
        ranking(
            "Top keys",
            Dimension.KEY,
            lambda row: url(key_id=row.value) if row.value.isdigit() else url(caller=row.value),
        ),
        ranking("Top tools", Dimension.TOOL, lambda row: url(tool=row.value)),
        ranking("Top places", Dimension.PLACE, lambda row: url(place=row.value)),
    ]


def _quotas() -> list[tuple[str, str, float, int]]:
    return [
        (quota.title, "today" if period == "day" else f"this {period}", used, quota.limits[period])
        for quota in sorted(services.quotas(), key=lambda quota: (not quota.in_flight, quota.title))
        for period, used in budget.used(quota).items()
        if period in ("hour", "day", "month")
    ]


def _instant(starts: int) -> datetime:
    return datetime.fromtimestamp(starts, UTC)
