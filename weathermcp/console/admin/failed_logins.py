"""The Failed logins tab: who is locked out, with a button to unlock each."""

from collections.abc import Callable
from typing import Any

import axes.admin  # noqa: F401  It registers the admin that is replaced here.
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from weathermcp.accounts.models import DeletedIdentity
from weathermcp.accounts.sign_in import second_factor
from weathermcp.audit import trail
from weathermcp.console import display, login
from weathermcp.console.tabs import Tab, TabAdmin

admin.site.unregister(AccessAttempt)


@admin.register(AccessAttempt)
class LockoutAdmin(TabAdmin[AccessAttempt]):
    tab = Tab(24, "Failed logins", under="Access")
    change_list_template = "console/lockouts.html"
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
        """List only the latest row for each name and address, since a lockout is by that pair."""
        attempts = super().get_queryset(request)
        same = attempts.filter(username=OuterRef("username"), ip_address=OuterRef("ip_address"))
        return attempts.exclude(Exists(same.filter(attempt_time__gt=OuterRef("attempt_time"))))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        after_codes = second_factor.code_lockouts().items()
        others = {
            "after_codes": [(user, display.duration(seconds)) for user, seconds in after_codes],
            "deleted": DeletedIdentity.objects.order_by("-deleted_at"),
        }
        return super().changelist_view(request, others)

    def get_urls(self) -> list[URLPattern]:
        def button(route: str, name: str, unlock: Callable[[HttpRequest, int], None]) -> URLPattern:
            @require_POST
            def view(request: HttpRequest, pk: int) -> HttpResponse:
                if not self.has_delete_permission(request):
                    raise PermissionDenied
                unlock(request, pk)
                return redirect("admin:axes_accessattempt_changelist")

            return path(route, self.admin_site.admin_view(view), name=name)

        return [
            button("<int:pk>/unlock/", "unlock", _unlock_password),
            button("codes/<int:pk>/unlock/", "unlock_codes", _unlock_codes),
            button("deleted/<int:pk>/unlock/", "unlock_deleted", _unlock_deleted),
            *super().get_urls(),
        ]

    @admin.display
    def state(self, attempt: Any) -> str:
        lock = login.lock_of(attempt.username, attempt.ip_address)
        if lock.until:
            return display.pill("bad", f"Locked for {display.duration(lock.seconds_left)} more")
        left = settings.AXES_FAILURE_LIMIT - lock.failures
        return display.pill("quiet", f"Not locked: {left} {'try' if left == 1 else 'tries'} left")

    @admin.display(ordering="attempt_time")
    def last_failure(self, attempt: Any) -> str:
        return display.ago(attempt.attempt_time)

    @admin.display(description="")
    def unlock(self, attempt: Any) -> str:
        if not login.lock_of(attempt.username, attempt.ip_address).until:
            return ""
        url = reverse("admin:unlock", args=[attempt.pk])
        return format_html('<button class="button" formaction="{}">Unlock</button>', url)


def _unlock_password(request: HttpRequest, pk: int) -> None:
    for attempt in AccessAttempt.objects.filter(pk=pk):
        login.unlock(attempt.username, attempt.ip_address)
        messages.success(request, f"Unlocked {attempt.username} at {attempt.ip_address}.")


def _unlock_codes(request: HttpRequest, pk: int) -> None:
    for user in User.objects.filter(pk=pk):
        second_factor.clear_code_lockout(user)
        trail.note(user, "unlock")
        messages.success(request, f"Unlocked {user}.")


def _unlock_deleted(request: HttpRequest, pk: int) -> None:
    for identity in DeletedIdentity.objects.filter(pk=pk):
        trail.note(identity, "unlock")
        identity.delete()
        messages.success(request, f"{identity} gets a new account at their next sign-in.")
