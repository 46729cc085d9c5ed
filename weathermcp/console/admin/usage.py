"""The Usage tab: calls, errors and upstream quota by key, team, tool or day."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple, cast, get_args

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from weathermcp.console import display
from weathermcp.console.charts import Chart, Column, Series
from weathermcp.console.display import csv_file
from weathermcp.console.tabs import VIEW_HISTORY, Tab, console_page, render_page
from weathermcp.core import dates
from weathermcp.history import selection
from weathermcp.history.export import csv_line
from weathermcp.history.selection import BadFilter
from weathermcp.history.usage import By, UsageRow, breakdown, total

DEFAULT_DAYS = 30
MAX_COLUMNS = 366

_DAY = timedelta(days=1)


class UsageFilter(NamedTuple):
    """The grouping and time range asked for. Its methods link to the matching history."""

    by: By
    since: datetime | None
    until: datetime | None

    def url(self, **filters: object) -> str:
        return display.history_url(**{"since": self.since, "until": self.until} | filters)

    def day_url(self, day: date, **filters: object) -> str:
        start = datetime(day.year, day.month, day.day, tzinfo=UTC)
        end = start + _DAY
        return self.url(
            since=max(start, self.since or start), until=min(end, self.until or end), **filters
        )

    def row_url(self, row: UsageRow, **filters: object) -> str:
        if self.by == "day":
            return self.day_url(date.fromisoformat(row.name), **filters)
        if self.by == "key":
            filters |= {"key_id": row.key_id} if row.key_id else {"caller": row.name}
        else:
            filters |= {str(self.by): row.name} if row.name else {"without": "team"}
        return self.url(**filters)


@console_page("usage/", permission=VIEW_HISTORY, tab=Tab(15, "Usage", under="History"))
def usage(request: HttpRequest) -> HttpResponse:
    given = _given(request)
    months = list(_months(given))
    form: dict[str, Any] = {"given": given, "groupings": get_args(By), "months": months}
    try:
        query = _query(given)
    except BadFilter as error:
        return render_page(
            request,
            "console/usage.html",
            "Usage",
            status=400,
            problem=display.problem(error),
            **form,
        )
    days = breakdown("day", query.since, query.until)
    rows = days[::-1] if query.by == "day" else _busiest_first(query)
    whole, most = total(days), max((row.calls for row in rows), default=1)
    return render_page(
        request,
        "console/usage.html",
        "Usage",
        **form,
        chart=_chart(query, days) if days else None,
        rows=[
            (
                row,
                query.row_url(row),
                query.row_url(row, outcome="errors"),
                round(100 * row.calls / most),
            )
            for row in rows
        ],
        whole=whole,
        urls=(query.url(), query.url(outcome="errors")),
        left_out=whole.calls - total(rows).calls,
        cuts_an_hour=any(edge and edge.timestamp() % 3600 for edge in (query.since, query.until)),
        range_words=display.range_words(query.since, query.until).values(),
    )


@console_page("usage/export.csv", permission=VIEW_HISTORY)
def usage_export(request: HttpRequest) -> HttpResponseBase:
    given = _given(request)
    try:
        query = _query(given)
    except BadFilter:
        return redirect(f"{reverse('admin:usage')}?{display.query(**given)}")
    rows = [(row.name, row.calls, row.errors, row.quota_used) for row in breakdown(*query)]
    lines = map(csv_line, [("name", "calls", "errors", "quota_used"), *rows])
    name = display.dated_name(f"usage-by-{query.by}", query.since, query.until)
    return csv_file(f"{name}.csv", lines)


def _given(request: HttpRequest) -> dict[str, str]:
    today = timezone.now().date()
    defaults = {"by": "key", "since": today - (DEFAULT_DAYS - 1) * _DAY, "until": today}
    return {name: request.GET.get(name, str(default)) for name, default in defaults.items()}


def _months(given: dict[str, str]) -> Iterator[tuple[str, str, bool]]:
    """Yield each month's label and link, and whether it is the one that is shown."""
    for label in ("This month", "Last month"):
        if days := dates.read_dates(label.lower(), timezone.now().date(), past=True):
            chosen = given | {"since": str(days.first), "until": str(days.last)}
            yield label, f"?{display.query(**chosen)}", chosen == given


def _query(given: dict[str, str]) -> UsageFilter:
    if given["by"] not in get_args(By):
        raise BadFilter("by", f"Give one of: {', '.join(get_args(By))}.")
    chosen = selection.select(selection.tidy({name: given[name] for name in ("since", "until")}))
    return UsageFilter(cast(By, given["by"]), chosen.since, chosen.until)


def _busiest_first(query: UsageFilter) -> list[UsageRow]:
    return sorted(breakdown(*query), key=lambda row: -row.calls)


def _chart(query: UsageFilter, rows: list[UsageRow]) -> Chart:
    by_day = {date.fromisoformat(row.name): row for row in rows}
    first, last = min(by_day), max(by_day)
    if query.since and query.until and (query.until - query.since).days <= MAX_COLUMNS:
        first, last = query.since.date(), (query.until - timedelta.resolution).date()
    days = [first + ahead * _DAY for ahead in range((last - first).days + 1)][-MAX_COLUMNS:]
    sums = [by_day.get(day, UsageRow()) for day in days]

    def bars(name: str, tone: str, outcome: str, values: list[int]) -> Series:
        return Series(name, tone, values, [query.day_url(d, outcome=outcome) for d in days])

    return Chart(
        "Calls a day",
        [Column(f"{day:%d %b}", query.day_url(day)) for day in days],
        bars=[
            bars("OK", "accent", "ok", [row.calls - row.errors for row in sums]),
            bars("Errors", "bad", "errors", [row.errors for row in sums]),
        ],
    )
