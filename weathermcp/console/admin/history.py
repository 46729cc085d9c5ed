import re
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import orjson
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from weathermcp.console import display
from weathermcp.console.admin import history_filters as filters
from weathermcp.console.site import ReadOnlyAdmin, Tab
from weathermcp.history import export, usage
from weathermcp.history.models import Outcome, Record
from weathermcp.protocol.jsonrpc import MAX_BATCH

MAX_LISTED_PLACES = 500

_REQUEST_ID = re.compile(r"[0-9a-f]{32}(\.[0-9]+)?")
_TONES = {Outcome.OK: "good", Outcome.SERVER_ERROR: "bad", Outcome.TOOL_ERROR: "warn"}


class CappedPaginator(Paginator[Record]):
    """Counting a million rows would take longer than everything else on the page."""

    CAP = 5000

    @cached_property
    def count(self) -> int:
        records: Any = self.object_list
        return int(records.values("pk")[: self.CAP].count())


@admin.register(Record)
class RecordAdmin(ReadOnlyAdmin[Record]):
    tab = Tab(10, "History")
    is_for_operators = True
    change_list_template = "console/history.html"
    change_form_template = "console/request.html"
    list_display = ["time", "call", "result", "key_name", "place", "cache_result", "took"]
    list_filter = [
        filters.TimeFilter,
        filters.OutcomeFilter,
        filters.CacheFilter,
        filters.DurationFilter,
        filters.KeyFilter,
        filters.ToolFilter,
    ]
    search_fields = ["request_id"]
    search_help_text = "A request id, or part of a place's name."
    ordering = ["-time", "-id"]
    sortable_by = ["time"]
    list_per_page = 50
    paginator = CappedPaginator
    show_full_result_count = False
    fieldsets = [
        ("Request", {"fields": ["request_id", "time", "method", "tool", "sent", "revision"]}),
        (
            "Reply",
            {"fields": ["result", "error", "status", "place", "cache_result", "took", "waited"]},
        ),
        ("Caller", {"fields": ["caller", "client", "address"]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Record]:
        return Record.objects.in_this_mode()

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Record], search_term: str
    ) -> tuple[QuerySet[Record], bool]:
        term = search_term.strip()
        if _REQUEST_ID.fullmatch(term):
            batch = [f"{term}.{number}" for number in range(2, MAX_BATCH + 1)]
            return queryset.filter(request_id__in=[term, *batch]), False
        if not term:
            return queryset, False
        places = [text for text in usage.place_texts() if term.casefold() in text.casefold()]
        if len(places) > MAX_LISTED_PLACES:
            # So many requests will match that a scan soon fills a page.
            return queryset.filter(place__icontains=term), False
        return queryset.filter(place__in=places), False

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.export_view)
        return [path("export.csv", view, name="history_record_export"), *super().get_urls()]

    def export_view(self, request: HttpRequest) -> HttpResponseBase:
        if not self.has_view_permission(request):
            raise PermissionDenied
        try:
            records = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            return redirect(reverse("admin:history_record_changelist") + "?e=1")
        # The byte-order mark tells Excel that this is UTF-8.
        lines = chain(["\ufeff"], export.as_csv(records))
        headers = {"Content-Disposition": 'attachment; filename="history.csv"'}
        return StreamingHttpResponse(lines, content_type="text/csv; charset=utf-8", headers=headers)

    @admin.display
    def call(self, record: Record) -> str:
        return record.tool or record.method

    @admin.display(description="outcome")
    def result(self, record: Record) -> str:
        return display.pill(
            _TONES.get(Outcome(record.outcome), "quiet"), record.get_outcome_display()
        )

    @admin.display(description="cache")
    def cache_result(self, record: Record) -> str:
        return display.pill("warn", "stale") if record.cache == Record.Cache.STALE else record.cache

    @admin.display(description="duration")
    def took(self, record: Record) -> str:
        return display.milliseconds(record.duration_ms)

    @admin.display(description="waiting for upstreams")
    def waited(self, record: Record) -> str:
        return display.milliseconds(record.upstream_ms or None)

    @admin.display(description="arguments")
    def sent(self, record: Record) -> str:
        text = record.arguments
        with suppress(orjson.JSONDecodeError):
            text = orjson.dumps(orjson.loads(text), option=orjson.OPT_INDENT_2).decode()
        return text and format_html("<pre>{}</pre>", text)

    @admin.display(description="key")
    def caller(self, record: Record) -> str:
        if record.key_id is None:
            return record.key_name
        return display.link(
            reverse("admin:keys_apikey_change", args=[record.key_id]), record.key_name
        )
