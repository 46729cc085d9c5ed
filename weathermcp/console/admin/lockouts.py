"""The Failed logins tab."""

from typing import Any

import axes.admin  # noqa: F401  It registers what is replaced here.
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from weathermcp.console import display, logins
from weathermcp.console.tabs import Tab, TabAdmin

admin.site.unregister(AccessAttempt)


@admin.register(AccessAttempt)
class LockoutAdmin(TabAdmin[AccessAttempt]):
    tab = Tab(90, "Failed logins")
    when_empty = "No failed logins. Five wrong passwords lock a user name out from that address."
    list_display = ["username", "state", "ip_address", "last_failure", "unlock"]
    list_display_links = None
    search_fields = ["username", "ip_address"]
    readonly_fields = ["username", "ip_address", "user_agent", "attempt_time", "state"]
    fields = tuple(readonly_fields)
    ordering = ["-attempt_time"]
    actions = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def get_queryset(self, request: HttpRequest) -> QuerySet[AccessAttempt]:
        """One row for each name and address, since that is what gets locked."""
        attempts = super().get_queryset(request)
        same = attempts.filter(username=OuterRef("username"), ip_address=OuterRef("ip_address"))
        return attempts.exclude(Exists(same.filter(attempt_time__gt=OuterRef("attempt_time"))))

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.unlock_view))
        return [path("<int:pk>/unlock/", view, name="unlock"), *super().get_urls()]

    def unlock_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_delete_permission(request):
            raise PermissionDenied
        for attempt in AccessAttempt.objects.filter(pk=pk):
            logins.unlock(attempt.username, attempt.ip_address)
            messages.success(request, f"Unlocked {attempt.username} at {attempt.ip_address}.")
        return redirect("admin:axes_accessattempt_changelist")

    @admin.display
    def state(self, attempt: Any) -> str:
        lock = logins.lock_of(attempt.username, attempt.ip_address)
        if lock.until:
            return display.pill("bad", f"Locked for {display.duration(lock.seconds_left)} more")
        left = settings.AXES_FAILURE_LIMIT - lock.failures
        return display.pill("quiet", f"Not locked: {left} {'try' if left == 1 else 'tries'} left")

    @admin.display(ordering="attempt_time")
    def last_failure(self, attempt: Any) -> str:
        return display.ago(attempt.attempt_time)

    @admin.display(description="")
    def unlock(self, attempt: Any) -> str:
        if not logins.lock_of(attempt.username, attempt.ip_address).until:
            return ""
        url = reverse("admin:unlock", args=[attempt.pk])
        return format_html('<button class="button" formaction="{}">Unlock</button>', url)
