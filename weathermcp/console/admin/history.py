"""The History tab: the filtered list of requests, one request's page, and the CSV export."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import orjson
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import slugify

from weathermcp.console import display
from weathermcp.console.display import csv_file
from weathermcp.console.tabs import ReadOnlyAdmin, Tab, render_page
from weathermcp.history import export, selection, usage
from weathermcp.history.models import Record
from weathermcp.history.selection import LAST_HOURS, BadFilter, Counted, Selection
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.tools import TOOLS
from weathermcp.storage import paging

PAGE = 50
MAX_COUNTED = 1000  # Counting a million records would take longer than all the rest of the page.


class Extent(NamedTuple):
    """How many requests match the filters: as stored records, and in the usage totals."""

    listed: int | None  # None if counting the records would take too long.
    counted: int | None  # None if no usage total matches these filters.

    @property
    def not_listed(self) -> int:
        """The requests that were counted, but that have no record."""
        if self.listed is None or self.counted is None:
            return 0
        return max(0, self.counted - self.listed)


class Menu(NamedTuple):
    name: str
    label: str
    options: Mapping[str, str]
    chosen: str


@admin.register(Record)
class RecordAdmin(ReadOnlyAdmin[Record]):
    """Uses the admin's URLs and permissions, but replaces its list and change pages."""

    tab = Tab(10, "History")
    is_for_operators = True

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.export_view)
        return [path("export.csv", view, name="history_record_export"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self._require_view(request)
        context = _list_context(request.GET)
        status = 400 if "problem" in context else 200
        return render_page(request, "console/history.html", "History", status=status, **context)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        self._require_view(request)
        record = self.get_object(request, object_id)
        if record is None:
            return super().change_view(request, object_id)
        return render_page(
            request,
            "console/request.html",
            record.tool or record.method or "Refused request",
            record=record,
            arguments=_indented(record.arguments),
            matches=_matches(record),
        )

    def export_view(self, request: HttpRequest) -> HttpResponseBase:
        self._require_view(request)
        given = _filters_in(request.GET)
        try:
            chosen = selection.select(given)
        except BadFilter:
            return redirect(display.history_url(**given))  # The list page shows the error.
        name = display.dated_name("history", chosen.since, chosen.until)
        # A CSV file has no other place for a note.
        if (only_counted := chosen.only_counted()).most:
            name += f"-without-{slugify(str(only_counted))}-only-counted"
        return csv_file(f"{name}.csv", export.as_csv(chosen.records()))

    def _require_view(self, request: HttpRequest) -> None:
        if request.method == "POST" or not self.has_view_permission(request):
            raise PermissionDenied


def _filters_in(query: QueryDict) -> dict[str, str]:
    return selection.tidy({name: query.get(name) for name in query if name != "cursor"})


def _list_context(query: QueryDict) -> dict[str, Any]:
    given = _filters_in(query)
    menus = list(_menus(given))
    shown = {"q", "since", "until", *(menu.name for menu in menus)}
    form = {
        "given": given,
        "menus": menus,
        "hidden": {name: given[name] for name in given if name not in shown}.items(),
    }
    try:
        chosen = selection.select(given)
        page = selection.page_of(chosen, query.get("cursor"), PAGE)
    except (BadFilter, paging.BadCursor) as error:
        return form | {"problem": display.problem(error), "chips": _chips(given, {})}
    searched_back_to = extent = None
    if page.next and len(page.rows) < PAGE:
        searched_back_to, _ = paging.read_cursor(page.next)
    else:
        extent = _extent(chosen, None if page.next or query.get("cursor") else len(page.rows))
    return form | {
        "chips": _chips(given, _filter_labels(given, chosen)),
        "records": page.rows,
        "extent": extent,
        "only_counted": None if extent and extent.not_listed else chosen.only_counted(),
        "searched_back_to": searched_back_to,
        "older_url": page.next and display.history_url(**given, cursor=page.next),
        "newest_url": query.get("cursor") and display.history_url(**given),
    }


def _extent(chosen: Selection, listed: int | None) -> Extent:
    """Count the matches. The caller passes `listed` if all of them are on its page."""
    counted = chosen.counted()
    if listed is None:
        listed = _length(chosen, counted)
    return Extent(listed, counted.requests if counted else None)


def _length(chosen: Selection, counted: Counted | None) -> int | None:
    """Return the number of matching records, or None if counting them would be slow."""
    if counted and counted.without_a_record is not None and _is_within_retention(chosen):
        with_records = counted.requests - counted.without_a_record
        if with_records > MAX_COUNTED:
            return with_records
    first = chosen.records().values("pk")[: MAX_COUNTED + 1]
    is_short = counted and counted.requests <= MAX_COUNTED
    found = list(first) if is_short else paging.fetch_if_quick(first)
    return None if found is None or len(found) > MAX_COUNTED else len(found)


def _is_within_retention(chosen: Selection) -> bool:
    kept_since = time.time() - settings.HISTORY_RETENTION_DAYS * 86_400
    if chosen.since and chosen.since.timestamp() >= kept_since:
        return True
    return not usage.all_time().filter(dimension="outcome", starts__lt=kept_since).exists()


def _filter_labels(given: Mapping[str, str], chosen: Selection) -> dict[str, str]:
    words = {name: condition.words for name, condition in chosen.conditions.items()}
    words |= display.range_words(chosen.since, chosen.until)
    return words | {"last": f"Last {given.get('last')}"}


def _chips(given: Mapping[str, str], words: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return each active filter's label, with the URL of the list without that filter."""
    return [
        (
            words.get(name, f"{display.FILTER_LABELS.get(name, name)}: {given[name]}"),
            display.history_url(**{other: given[other] for other in given if other != name}),
        )
        for name in given
    ]


def _menus(given: Mapping[str, str]) -> Iterator[Menu]:
    """Yield the filter menus. Reading their options from the records would be too slow."""
    keys = ApiKey.objects.values_list("pk", "name", "team")

    def worded(conditions: Mapping[str, selection.Condition]) -> dict[str, str]:
        return {value: condition.words for value, condition in conditions.items()}

    for name, label, options in (
        ("last", "Time", {span: f"Last {span}" for span in LAST_HOURS}),
        ("outcome", "Outcome", worded(selection.OUTCOMES)),
        ("key_id", "Key", {str(pk): name for pk, name, _ in keys}),
        ("team", "Team", {team: team for team in sorted(key[2] for key in keys) if team}),
        ("tool", "Tool", {tool.name: tool.name for tool in TOOLS.values()}),
        ("cache", "Cache", worded(selection.CACHE_RESULTS)),
        ("source", "Source", worded(selection.SOURCES)),
        ("slower_than", "Duration", {str(ms): f"Over {ms:,} ms" for ms in (100, 1000, 5000)}),
    ):
        chosen = given.get(name, "")
        if chosen:
            options.setdefault(chosen, chosen)
        yield Menu(name, label, options, chosen)


def _indented(arguments: str) -> str:
    with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
        return display.indented(orjson.loads(arguments))
    return arguments


def _matches(record: Record) -> list[tuple[str, list[str]]]:
    """Return each place that was matched, with the other places that had its name."""
    rivals: dict[str, list[str]] = {}
    with suppress(orjson.JSONDecodeError):  # No rivals were stored, or their JSON was truncated.
        rivals = orjson.loads(record.rivals)
    labels = dict.fromkeys(filter(None, [*record.place.split("; "), *rivals]))
    return [(label, rivals.get(label, [])) for label in labels]
