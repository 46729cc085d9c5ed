"""The Health tab: the status report, above the list of incidents."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from weathermcp.console import display
from weathermcp.console.tabs import ReadOnlyAdmin, Tab
from weathermcp.health import report
from weathermcp.health.models import Incident


@admin.register(Incident)
class IncidentAdmin(ReadOnlyAdmin[Incident]):
    tab = Tab(5, "Health", under="Dashboard")
    is_for_operators = True
    change_list_template = "console/health.html"
    when_empty = "No incidents so far. One appears here as soon as a call or a probe fails."
    list_display = ["title", "detail", "started_at", "ended_at", "lasted"]
    list_display_links = None

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"report": report.build()})

    @admin.display
    def lasted(self, incident: Incident) -> str:
        if incident.ended_at is None:
            return display.pill("bad", "Ongoing")
        return display.duration((incident.ended_at - incident.started_at).total_seconds())
