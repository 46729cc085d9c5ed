"""The Places tab."""

import time
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from tools.weather.admin import auditing, charts
from tools.weather.admin.search import SearchWithoutAccents
from tools.weather.admin.stored import freshness
from tools.weather.answers import errors
from tools.weather.datasets import refresh, storing
from tools.weather.datasets.catalogue import FORECAST
from tools.weather.domain.location import Location, forecast_location
from tools.weather.mcp.arguments import MAX_NAME
from tools.weather.models import Place
from tools.weather.places.resolution import resolve
from weathermcp.audit import trail
from weathermcp.console import display
from weathermcp.datasets import table
from weathermcp.family import ToolError
from weathermcp.family.console import AuditedAdmin, Tab, TabAdmin
from weathermcp.family.upstream import UpstreamError
from weathermcp.history import usage

MAX_REFRESHED_BY_HAND = 20


class PinForm(forms.Form):
    place = forms.CharField(
        max_length=MAX_NAME, help_text="As for the tools: Paris, TX, or 46.56,7.96."
    )

    def clean_place(self) -> Location:
        try:
            with errors.as_tool_errors():
                return forecast_location(resolve(self.cleaned_data["place"]).place)
        except ToolError as error:
            raise forms.ValidationError(str(error)) from None


@admin.register(Place)
class PlaceAdmin(SearchWithoutAccents[Place], TabAdmin[Place], AuditedAdmin[Place]):
    tab = Tab(30, "Places")
    is_for_operators = True
    when_empty = (
        "No places yet. A place appears here once its weather is asked for, or it is pinned."
    )
    change_form_template = "weather/place.html"
    list_display = ["label", "demand", "age", "provider", "is_pinned"]
    list_filter = ["pinned"]
    search_fields = ["name", "region", "country", "identifier"]
    actions = ["pin", "unpin", "refresh_now", "purge"]
    readonly_fields = [
        "identifier",
        "latitude",
        "longitude",
        "timezone",
        "demand",
        "age",
        "provider",
        "is_pinned",
    ]
    fields = tuple(readonly_fields)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Place]:
        day = _last_day()
        calls = day.rollups().filter(
            dimension=usage.Dimension.PLACE, starts__in=day.steps, value=OuterRef("identifier")
        )
        forecast = table.rows_of(FORECAST).filter(subject=OuterRef("identifier"))
        places = Place.objects.in_this_mode().annotate(
            recent_calls=Coalesce(
                Subquery(calls.values("value").annotate(n=Sum("calls")).values("n")), 0
            ),
            fetched_at=Subquery(forecast.values("fetched_at")),
            fetched_from=Subquery(forecast.values("provider")),
        )
        return places.order_by("-pinned", "-recent_calls", "name")

    def has_delete_permission(self, request: HttpRequest, obj: Place | None = None) -> bool:
        return False  # A place that is not in use is pruned.

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        # Not Django's own view, which would hold a transaction while the geocoder is asked.
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = PinForm(request.POST or None)
        if not form.is_valid():
            context = self.admin_site.each_context(request) | {"title": "Pin a place", "form": form}
            return render(request, "weather/pin.html", context)
        (place,) = storing.save_places([form.cleaned_data["place"]])
        for action in (self.pin, self.refresh_now):
            action(request, Place.objects.filter(pk=place.pk))
        return redirect("admin:weather_place_change", place.pk)

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        place = self.get_object(request, object_id)
        if place is None:
            return super().change_view(request, object_id)
        if request.method == "POST":
            allowed = self.get_actions(request).get(request.POST.get("action", ""))
            if allowed is None:
                raise PermissionDenied
            getattr(self, request.POST["action"])(request, Place.objects.filter(pk=place.pk))
            return redirect(request.path)
        context = {
            "title": str(place),
            "subtitle": "",
            "charts": charts.stored_forecast(place.location),
        }
        return super().change_view(request, object_id, extra_context=context)

    @admin.action(description="Pin", permissions=["change"])
    def pin(self, request: HttpRequest, places: QuerySet[Place]) -> None:
        messages.success(request, f"Pinned: {_set_pinned(places, True)}.")

    @admin.action(description="Unpin", permissions=["change"])
    def unpin(self, request: HttpRequest, places: QuerySet[Place]) -> None:
        messages.success(request, f"Unpinned: {_set_pinned(places, False)}.")

    @admin.action(description="Refresh now", permissions=["change"])
    def refresh_now(self, request: HttpRequest, places: QuerySet[Place]) -> None:
        chosen = list(places[:MAX_REFRESHED_BY_HAND])
        auditing.note(chosen, "refresh")
        try:
            refreshed = refresh.refresh_now(chosen)
        except UpstreamError as error:
            messages.error(request, f"The refresh stopped: {error}.")
            return
        if refreshed == places.count():
            messages.success(request, f"Refreshed: {refreshed}.")
        else:
            messages.warning(
                request,
                f"Refreshed {refreshed} of {places.count()}. The upstreams may be failing, "
                f"and at most {MAX_REFRESHED_BY_HAND} are done at a time.",
            )

    @admin.action(description="Purge stored data", permissions=["change"])
    def purge(self, request: HttpRequest, places: QuerySet[Place]) -> None:
        auditing.note(places, "purge")
        purged = storing.purge_places(places)
        messages.success(request, f"Reports purged: {purged}.")

    @admin.display(description="place", ordering="name")
    def label(self, place: Place) -> str:
        return str(place)

    @admin.display(description="calls in 24 hours", ordering="recent_calls")
    def demand(self, place: Any) -> str:
        since = datetime.fromtimestamp(_last_day().steps[0], UTC)
        url = display.history_url(place=place.identifier, since=since)
        return display.link(url, f"{place.recent_calls:,}")

    @admin.display(description="forecast", ordering="fetched_at")
    def age(self, place: Any) -> str:
        return (
            freshness(FORECAST, place.fetched_at)
            if place.fetched_at
            else display.pill("quiet", "None")
        )

    @admin.display(ordering="fetched_from")
    def provider(self, place: Any) -> str:
        return str(place.fetched_from or "")

    @admin.display(description="pinned", ordering="pinned")
    def is_pinned(self, place: Place) -> str:
        return display.pill("accent", "Pinned") if place.pinned else "No"


def _last_day() -> usage.RecentSpans:
    return usage.RecentSpans("hour", refresh.DEMAND_HOURS, time.time())


@transaction.atomic
def _set_pinned(places: QuerySet[Place], pinned: bool) -> int:
    """Audited here, as auditing the whole model would keep every pruned place's name for good."""
    chosen = list(places)
    for place in chosen:
        if Place.objects.filter(pk=place.pk, pinned=not pinned).update(pinned=pinned):
            trail.note(place, "pin" if pinned else "unpin", {"pinned": (not pinned, pinned)})
    return len(chosen)
