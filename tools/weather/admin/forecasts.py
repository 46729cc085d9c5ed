"""The Forecasts tab, which lists all stored weather, and what the Places tab shares with it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypeVar

from django.contrib import admin, messages
from django.db.models import Model, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from tools.weather.datasets import cleanup
from tools.weather.datasets.catalogue import all_datasets
from tools.weather.models import Place, Report
from tools.weather.sources.photon.client import ID_PREFIX
from weathermcp.family.console import ReadOnlyAdmin, Tab, ago, audit_action, link, pill
from weathermcp.family.datasets import Dataset
from weathermcp.history.search import fold

M = TypeVar("M", bound=Model)


class SearchWithoutAccents(admin.ModelAdmin[M]):
    """A search box that ignores accents and punctuation, so that `zurich` finds Zürich."""

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[M], search_term: str
    ) -> tuple[QuerySet[M], bool]:
        plain = fold(search_term)
        if not plain:
            return super().get_search_results(request, queryset, search_term)
        found, _ = super().get_search_results(request, queryset, plain)
        # SQLite cannot fold accents, so the rows that have any are compared here.
        rows = queryset.order_by().values_list("pk", *self.get_search_fields(request))
        texts = ((pk, " ".join(values)) for pk, *values in rows)
        folded = ((pk, fold(text)) for pk, text in texts if not text.isascii() or "'" in text)
        more = [pk for pk, text in folded if all(word in text for word in plain.split())]
        return found | queryset.filter(pk__in=more), False


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name) for name in all_datasets()]

    def queryset(self, request: HttpRequest, rows: QuerySet[Report]) -> QuerySet[Report]:
        return rows.filter(dataset=self.value()) if self.value() in all_datasets() else rows


@admin.register(Report)
class ForecastsTab(SearchWithoutAccents[Report], ReadOnlyAdmin[Report]):
    tab = Tab(31, "Forecasts", under="Places")
    is_for_operators = True
    when_empty = (
        "Nothing is stored yet. Forecasts and other weather data appear once they are fetched."
    )
    list_display = ["place", "kind", "dates", "provider", "age"]
    list_display_links = None
    list_filter = [KindFilter, "provider"]
    search_fields = ["label"]
    ordering = ["-fetched_at"]
    actions = ["purge"]
    fields = ["label", "dataset", "variant", "provider", "fetched_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        places = Place.objects.in_this_mode().filter(identifier=OuterRef("subject"))
        rows = Report.objects.in_this_mode().filter(dataset__in=all_datasets())
        return rows.annotate(place_pk=Subquery(places.values("pk"))).defer("data")

    def has_purge_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("weather.delete_report")

    @admin.action(description="Purge", permissions=["purge"])
    def purge(self, request: HttpRequest, rows: QuerySet[Report]) -> None:
        places = Place.objects.in_this_mode().filter(identifier__in=rows.values("subject"))
        audit_places(places, "purge")
        messages.success(request, f"Reports purged: {cleanup.purge(rows)}.")

    @admin.display(ordering="label")
    def place(self, row: Any) -> str:
        if row.place_pk is None:
            return str(row.label)
        return link(reverse("admin:weather_place_change", args=[row.place_pk]), row.label)

    @admin.display(ordering="dataset")
    def kind(self, row: Report) -> str:
        return row.dataset

    @admin.display(ordering="variant")
    def dates(self, row: Report) -> str:
        return " to ".join(dict.fromkeys(row.variant.split()))

    @admin.display(description="fetched", ordering="fetched_at")
    def age(self, row: Report) -> str:
        return freshness(all_datasets()[row.dataset], row.fetched_at)


def freshness(dataset: Dataset[Any, Any], fetched_at: datetime) -> str:
    is_fresh = (timezone.now() - fetched_at).total_seconds() < dataset.fresh_seconds()
    state = pill("good", "Fresh") if is_fresh else pill("quiet", "Expired")
    return format_html("{} {}", state, ago(fetched_at))


def audit_places(places: Iterable[Place], verb: str) -> None:
    """Note an admin's action on each place in the audit trail.

    The trail is never pruned, so it does not name a point or an address that a caller sent.
    """
    for place in places:
        is_exact = place.location.kind == "point" or place.identifier.startswith(ID_PREFIX)
        is_private = is_exact and not place.pinned
        audit_action(place, verb, name=f"A point or address (#{place.pk})" if is_private else "")
