"""The Places tab, where an admin pins places and sees, refreshes or purges their forecasts."""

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
from django.shortcuts import redirect

from tools.weather.admin.forecasts import SearchWithoutAccents, audit_places, freshness
from tools.weather.answers import errors
from tools.weather.datasets import cleanup, refresh
from tools.weather.datasets.catalogue import FORECAST, save_places
from tools.weather.domain import clock
from tools.weather.domain.clock import DAY, Interval
from tools.weather.domain.location import Location, forecast_location
from tools.weather.domain.timeline import resample_hourly
from tools.weather.mcp.arguments import MAX_NAME
from tools.weather.models import Place
from tools.weather.places.resolution import resolve
from weathermcp.family import ToolError
from weathermcp.family.console import (
    AuditedAdmin,
    Chart,
    Column,
    Series,
    Tab,
    TabAdmin,
    audit_action,
    history_url,
    link,
    pill,
    render_page,
)
from weathermcp.history import usage

MAX_REFRESHED_BY_HAND = 20
CHART_DAYS = 7


class PinForm(forms.Form):
    place = forms.CharField(
        max_length=MAX_NAME, help_text="As for the tools: Paris, TX, or 46.56,7.96."
    )

    def clean_place(self) -> list[Location]:
        """Return the best match, and then the other places that the name could mean."""
        try:
            with errors.as_tool_errors():
                found = resolve(self.cleaned_data["place"])
        except ToolError as error:
            raise forms.ValidationError(str(error)) from None
        return [found.place, *found.alternatives]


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
        forecast = FORECAST.rows().filter(subject=OuterRef("identifier"))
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
        # Django's own add view would hold a transaction open while the geocoder is asked.
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = PinForm(request.POST or None)
        matches = form.cleaned_data["place"] if form.is_valid() else []
        if len(matches) != 1:
            return render_page(
                request, "weather/pin.html", "Pin a place", form=form, matches=matches
            )
        (place,) = save_places([forecast_location(matches[0])])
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
            "charts": _forecast_charts(place.location),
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
        audit_places(chosen, "refresh")
        refreshed, reasons = refresh.refresh_now(chosen)
        asked = places.count()
        if refreshed < len(chosen) and not reasons:
            reasons.append("The provider left the rest out, or another fetch of them is under way")
        if asked > len(chosen):
            reasons.append(f"At most {MAX_REFRESHED_BY_HAND} are done at a time")
        if reasons:  # They are given also if a fallback has answered.
            messages.warning(request, f"Refreshed {refreshed} of {asked}. {'. '.join(reasons)}.")
        else:
            messages.success(request, f"Refreshed: {refreshed}.")

    @admin.action(description="Purge stored data", permissions=["change"])
    def purge(self, request: HttpRequest, places: QuerySet[Place]) -> None:
        audit_places(places, "purge")
        purged = cleanup.purge_places(places)
        messages.success(request, f"Reports purged: {purged}.")

    @admin.display(description="place", ordering="name")
    def label(self, place: Place) -> str:
        return str(place)

    @admin.display(description="calls in 24 hours", ordering="recent_calls")
    def demand(self, place: Any) -> str:
        since = datetime.fromtimestamp(_last_day().steps[0], UTC)
        url = history_url(place=place.identifier, since=since)
        return link(url, f"{place.recent_calls:,}")

    @admin.display(description="forecast", ordering="fetched_at")
    def age(self, place: Any) -> str:
        return freshness(FORECAST, place.fetched_at) if place.fetched_at else pill("quiet", "None")

    @admin.display(ordering="fetched_from")
    def provider(self, place: Any) -> str:
        return str(place.fetched_from or "")

    @admin.display(description="pinned", ordering="pinned")
    def is_pinned(self, place: Place) -> str:
        return pill("accent", "Pinned") if place.pinned else "No"


def _last_day() -> usage.RecentSpans:
    return usage.RecentSpans("hour", 24, time.time())


def _set_pinned(places: QuerySet[Place], pinned: bool) -> int:
    """Pin or unpin the places, and return their number.

    The change is audited here, since auditing the model would keep every pruned place's name.
    """
    chosen = list(places)
    for place in chosen:
        with transaction.atomic():  # One for each, as an admin can select thousands.
            if Place.objects.filter(pk=place.pk, pinned=not pinned).update(pinned=pinned):
                audit_action(place, "pin" if pinned else "unpin", {"pinned": (not pinned, pinned)})
    return len(chosen)


def _forecast_charts(place: Location) -> list[Chart]:
    """Temperature and precipitation in the first days of the stored forecast, however old."""
    stored = FORECAST.read(place)
    if stored is None:
        return []
    fetched_at = int(stored.encoded.fetched_at)
    week = Interval(fetched_at, clock.hour_of(fetched_at) + CHART_DAYS * DAY)
    # A longer step is drawn as its hours, so that the time axis stays even.
    hours = resample_hourly(stored.data.timeline.overlapping(week)).overlapping(week)
    columns = [Column(f"{clock.local(start, place.zone):%a %Hh}") for start in hours.starts]
    temperatures = [
        Series("Air", "warn", hours.column("temperature")),
        Series("Feels like", "quiet", hours.column("apparent_temperature")),
    ]
    rates = hours.column("precipitation")
    return [
        Chart("Temperature", columns, lines=temperatures, unit="°C"),
        Chart("Precipitation", columns, bars=[Series("An hour", "accent", rates)], unit="mm"),
    ]
