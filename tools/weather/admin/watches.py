"""Watches in the console's tab, and on a person's own page, each with its latest notices."""

from typing import Any, NamedTuple

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.html import format_html

from tools.weather.models import Watch
from tools.weather.watches import checking, fetching, saving
from tools.weather.watches.notices import WATCHES
from tools.weather.watches.terms import Terms
from weathermcp.family.console import (
    AuditedAdmin,
    Tab,
    TabAdmin,
    ago,
    owner_label,
    person_section,
    pill,
    render_page,
)
from weathermcp.family.notices import Notice, is_worker_running, lost_access
from weathermcp.family.storage import Owner

NOTICES_ON_ITS_PAGE = 50
NOTICES_IN_A_LIST = 5
_PILLS = {"within": ("good", "Within"), "breached": ("bad", "Breached")}


class Shown(NamedTuple):
    """A watch as a template needs it."""

    watch: Watch
    terms: str
    status: str
    seen: str
    notices: list[Notice]

    @classmethod
    def of(cls, watch: Watch, notice_count: int = 0) -> "Shown":
        notices = saving.latest_notices(watch, notice_count) if notice_count else []
        return cls(
            watch, Terms.model_validate(watch.terms).describe(), *_pill_and_seen(watch), notices
        )


def _pill_and_seen(watch: Watch) -> tuple[str, str]:
    status, seen = checking.current(watch)
    badge = ("quiet", "Stopped") if watch.stopped else _PILLS.get(status, ("warn", "Unknown"))
    return pill(*badge), seen


@admin.register(Watch)
class WatchesTab(TabAdmin[Watch], AuditedAdmin[Watch]):
    tab = Tab(45, "Watches")
    when_empty = (
        "No watches yet. An assistant makes one with watch_weather, for a person, or for a key "
        "that has the watches scope."
    )
    change_list_template = "weather/watches.html"
    delete_confirmation_template = "weather/watch_stop.html"
    list_display = ["name", "whose", "watching", "sees", "last_checked"]
    list_select_related = ["owner__key", "owner__person"]
    search_fields = ["name", "owner__key__name", "owner__person__username"]
    ordering = ["folded_name"]
    actions = None

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Watch | None = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        stored = Watch.objects.in_this_mode().values_list("terms", flat=True)
        capacity = fetching.capacity()
        context = {
            "no_worker": "" if is_worker_running() else saving.NO_WORKER,
            "capacity": capacity and int(capacity),
            "used": capacity and round(fetching.cost(map(Terms.model_validate, stored))),
        }
        return super().changelist_view(request, context)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (watch := self.get_object(request, object_id)) is None:
            messages.warning(request, "That watch has been stopped or replaced.")
            return redirect("admin:weather_watch_changelist")
        terms = Terms.model_validate(watch.terms)
        return render_page(
            request,
            "weather/watch.html",
            watch.name,
            shown=Shown.of(watch, NOTICES_ON_ITS_PAGE),
            whose=owner_label(watch.owner),
            sites=terms.sites,
            told=saving.who_is_told([watch]),
        )

    def delete_model(self, request: HttpRequest, watch: Watch) -> None:
        saving.stop(watch, by_owner=False)

    @admin.display(description="owner")
    def whose(self, watch: Watch) -> str:
        return owner_label(watch.owner)

    def watching(self, watch: Watch) -> str:
        return format_html('<div class="prose">{}</div>', Shown.of(watch).terms)

    @admin.display(description="status", ordering="status")
    def sees(self, watch: Watch) -> str:
        return format_html('<div class="prose">{} {}</div>', *_pill_and_seen(watch))

    @admin.display(ordering="checked_at")
    def last_checked(self, watch: Watch) -> str:
        return ago(watch.last_checked)


@person_section("Watches")
def own_watches(request: HttpRequest, person: User) -> str | HttpResponse | None:
    owner = Owner.of_person(person.pk)
    watches = saving.of(owner)
    if request.method == "POST":
        if watch := watches.filter(
            folded_name=request.POST.get("stop", "").replace("\0", "")
        ).first():
            saving.stop(watch, by_owner=True)
            messages.success(request, f"“{watch}” is stopped.")
        else:
            messages.warning(request, "You have no watch of that name any more.")
        return redirect(request.path)
    if not watches and lost_access(owner, WATCHES):
        return None
    context = {
        "watches": [Shown.of(watch, NOTICES_IN_A_LIST) for watch in watches],
        "ended": saving.lately_ended(owner),
        "told": saving.who_is_told(list(watches)) if watches else "",
    }
    return render_to_string("weather/own_watches.html", context, request)
