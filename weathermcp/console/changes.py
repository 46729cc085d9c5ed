"""The audit trail in the console."""

from typing import Any

from auditlog.models import LogEntry
from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from weathermcp.audit import trail
from weathermcp.console import display
from weathermcp.console.edits import OnlyWhatWasEdited
from weathermcp.console.pages import page
from weathermcp.console.tabs import M
from weathermcp.history import selection
from weathermcp.storage import paging

PAGE = 50
MAX_SEARCH = 200


class AuditedAdmin(admin.ModelAdmin[M]):
    """Uses the audit trail, since Django's log has no values and is deleted with its user."""

    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        """Every edit form, a family's too, is kept from undoing a later change."""
        form = super().get_form(request, obj, change=change, **kwargs)
        if obj is None or issubclass(form, OnlyWhatWasEdited):
            return form
        return type(form.__name__, (form, OnlyWhatWasEdited), {})

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        """Django's log would only repeat the trail, and without blanking a secret."""

    log_change = log_deletions = log_addition

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        target = self.get_object(request, unquote(object_id))
        if target is None or not self.has_view_permission(request, target):
            return super().history_view(request, object_id)
        return changes_page(request, f"Changes to {target}", trail.entries_about(target))


def changes_page(request: HttpRequest, title: str, entries: QuerySet[LogEntry]) -> HttpResponse:
    given = {name: request.GET.get(name) for name in ("since", "until", "q")}
    try:
        chosen = selection.select(selection.tidy(given | {"q": None}))
        entries = trail.matching(entries, (given["q"] or "")[:MAX_SEARCH])
        entries = trail.between(entries, chosen.since, chosen.until)
        found = paging.newest_first(entries, "timestamp", request.GET.get("cursor"), PAGE)
    except (selection.BadFilter, paging.BadCursor) as error:
        return page(
            request,
            "console/changes.html",
            title,
            status=400,
            given=given,
            problem=display.problem(error),
        )
    return page(
        request,
        "console/changes.html",
        title,
        given=given,
        changes=list(map(trail.change_of, found.rows)),
        older_url=found.next and f"?{display.query(**given, cursor=found.next)}",
    )
