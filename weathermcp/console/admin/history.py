from contextlib import suppress
from typing import Any

import orjson
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path

from weathermcp.console import display, history_list
from weathermcp.console.downloads import csv_file
from weathermcp.console.pages import page
from weathermcp.console.tabs import ReadOnlyAdmin, Tab
from weathermcp.history import export, selection
from weathermcp.history.models import Record


@admin.register(Record)
class RecordAdmin(ReadOnlyAdmin[Record]):
    """It has Django's addresses and permissions, and pages of its own."""

    tab = Tab(10, "History")
    is_for_operators = True

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.export_view)
        return [path("export.csv", view, name="history_record_export"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self._only_to_read(request)
        context = history_list.context(request.GET)
        status = 400 if "problem" in context else 200
        return page(request, "console/history.html", "History", status=status, **context)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        self._only_to_read(request)
        record = self.get_object(request, object_id)
        if record is None:
            return super().change_view(request, object_id)
        return page(
            request,
            "console/request.html",
            record.tool or record.method or "Refused request",
            record=record,
            arguments=_indented(record.arguments),
            matches=_matches(record),
        )

    def export_view(self, request: HttpRequest) -> HttpResponseBase:
        self._only_to_read(request)
        given = history_list.filters_in(request.GET)
        try:
            records = selection.select(given).records()
        except selection.BadFilter:
            return redirect(display.history_url(**given))  # The list says what is wrong.
        return csv_file("history.csv", export.as_csv(records))

    def _only_to_read(self, request: HttpRequest) -> None:
        if request.method == "POST" or not self.has_view_permission(request):
            raise PermissionDenied


def _indented(arguments: str) -> str:
    with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
        return display.indented(orjson.loads(arguments))
    return arguments


def _matches(record: Record) -> list[tuple[str, list[str]]]:
    """Each place that was chosen, and its rivals."""
    rivals: dict[str, list[str]] = {}
    with suppress(orjson.JSONDecodeError):  # There were none, or they were cut short.
        rivals = orjson.loads(record.rivals or "")
    labels = dict.fromkeys(filter(None, [*record.place.split("; "), *rivals]))
    return [(label, rivals.get(label, [])) for label in labels]
