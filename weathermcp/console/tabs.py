"""The lists that the console shows as tabs in its header."""

from typing import Any, NamedTuple, TypeVar

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse

from weathermcp.storage.models import DemoFlagged, is_demo

M = TypeVar("M", bound=Model)


class Tab(NamedTuple):
    position: int
    label: str


class TabAdmin(admin.ModelAdmin[M]):
    """A ModelAdmin that is listed in the header."""

    tab: Tab
    is_for_operators = False  # Whether `migrate` lets the Operators group read it.
    show_facets = admin.ShowFacets.NEVER
    when_empty = "Nothing is here yet."  # Says what will appear in the list.

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        rows = super().get_queryset(request)
        return rows.filter(simulated=is_demo()) if issubclass(self.model, DemoFlagged) else rows

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": self.tab.label} | (extra_context or {}))


class ReadOnlyAdmin(TabAdmin[M]):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False
