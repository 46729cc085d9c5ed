"""The Audit tab: every recorded change."""

from typing import Any

import auditlog.admin  # noqa: F401  It registers the admin that is replaced here.
from auditlog.models import LogEntry
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse

from weathermcp.audit import trail
from weathermcp.console.auditing import changes_page
from weathermcp.console.tabs import ReadOnlyAdmin, Tab

admin.site.unregister(LogEntry)


@admin.register(LogEntry)
class AuditTab(ReadOnlyAdmin[LogEntry]):
    tab = Tab(18, "Audit", under="History")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return changes_page(request, "Audit trail", trail.entries())
