"""The Health tab: the status report, above the list of incidents."""

import time
from datetime import UTC, datetime
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.html import format_html

from weathermcp.console import display
from weathermcp.console.tabs import VIEW_HISTORY, ReadOnlyAdmin, Tab
from weathermcp.health import gaps, report
from weathermcp.health.models import Incident
from weathermcp.history import usage


@admin.register(Incident)
class IncidentAdmin(ReadOnlyAdmin[Incident]):
    tab = Tab(5, "Health", under="Dashboard")
    is_for_operators = True
    change_list_template = "console/health.html"
    when_empty = "No incidents so far. One appears here as soon as a call or a probe fails."
    list_display_links = None

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        first_minute = usage.RecentSpans("minute", report.RECENT_MINUTES, time.time()).steps[0]
        context: dict[str, Any] = {"report": report.build()}
        if request.user.has_perm(VIEW_HISTORY):
            since = datetime.fromtimestamp(first_minute, UTC)
            context["recent_url"] = display.history_url(since=since, until=timezone.now())
        return super().changelist_view(request, context)

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        unwatched = gaps.stored()

        def lasted(incident: Incident) -> str:
            unknown = report.unknown_seconds_of(incident, unwatched)
            known = display.pill("bad", "Ongoing")
            if incident.ended_at:
                seconds = (incident.ended_at - incident.started_at).total_seconds()
                known = display.duration(seconds - unknown)
            if not unknown:
                return known
            return format_html(
                "{} {}", known, display.pill("quiet", f"and {display.duration(unknown)} unknown")
            )

        def requests(incident: Incident) -> str:
            return display.link(display.history_url(incident=incident.pk), "Its requests")

        links = [requests] if request.user.has_perm(VIEW_HISTORY) else []
        return ["title", "detail", "started_at", "ended_at", lasted, *links]
