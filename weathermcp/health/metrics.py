"""Prometheus metrics. All but the spool's come from the database, so every process agrees."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from weathermcp.health import checks
from weathermcp.health.models import Status
from weathermcp.history import spool, usage
from weathermcp.history.models import Outcome, Record
from weathermcp.history.usage import LATENCY_BUCKETS_MS, Dimension
from weathermcp.upstream import budget, services


class DatabaseCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        backlog = spool.backlog()
        results = checks.all_results(backlog)
        yield _checks(results)
        yield from _spool(backlog)
        if results[0].is_failing:
            return
        yield _counter("requests", "Requests", Dimension.OUTCOME, Outcome.values)
        yield _counter("tool_calls", "Tool calls", Dimension.TOOL, [])
        yield _counter(
            "cache_results", "Calls that used the cache", Dimension.CACHE, Record.Cache.values
        )
        yield _counter("calls", "Calls", Dimension.AVAILABILITY, ["answered", "unanswered"])
        yield _durations()
        yield from _quotas()


def _counter(name: str, what: str, dimension: str, known_values: list[str]) -> Metric:
    family = CounterMetricFamily(
        f"weathermcp_{name}", f"{what}, by {dimension}.", labels=[dimension]
    )
    counted = {row.value: row.calls for row in usage.ranking(usage.all_time(), dimension)}
    for value, calls in (dict.fromkeys(known_values, 0) | counted).items():
        family.add_metric([value], calls)
    return family


def _durations() -> Metric:
    rows = usage.ranking(usage.all_time(), Dimension.LATENCY)
    calls = {int(row.value): row.calls for row in rows}
    bounds = [*(str(bound / 1000) for bound in LATENCY_BUCKETS_MS[:-1]), "+Inf"]
    totals = accumulate(calls.get(bound, 0) for bound in LATENCY_BUCKETS_MS)
    return HistogramMetricFamily(
        "weathermcp_call_duration_seconds",
        "Time to answer a call.",
        buckets=list(zip(bounds, totals, strict=True)),
        sum_value=sum(row.duration_ms for row in rows) / 1000,
    )


def _checks(results: list[checks.Result]) -> Metric:
    family = GaugeMetricFamily("weathermcp_check_up", "1 while a check passes.", labels=["check"])
    for result in results:
        if result.status not in (Status.UNKNOWN, Status.OFF):
            family.add_metric([result.name], not result.is_failing)
    return family


def _spool(backlog: spool.Backlog) -> Iterator[Metric]:
    for name, what, value in (
        ("records", "Records on this machine that wait for the database.", backlog.records),
        ("bytes", "The room that they take.", backlog.bytes),
        ("oldest_age_seconds", "How long the oldest has waited.", backlog.oldest_age_seconds or 0),
    ):
        yield GaugeMetricFamily(f"weathermcp_spool_{name}", what, value)


def _quotas() -> Iterator[Metric]:
    labels = ["quota", "period"]
    used = GaugeMetricFamily("weathermcp_quota_used", "Weighted upstream calls.", labels=labels)
    limit = GaugeMetricFamily("weathermcp_quota_limit", "Their limit; 0 is none.", labels=labels)
    for quota in services.quotas():
        for period, total in budget.used(quota).items():
            used.add_metric([quota.name, period], total)
            limit.add_metric([quota.name, period], quota.limits[period])
    yield from (used, limit)
