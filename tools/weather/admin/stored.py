"""The Forecasts tab: everything that is stored about places."""

from datetime import datetime
from typing import Any

from django.contrib import admin, messages
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from tools.weather.admin import auditing
from tools.weather.admin.search import SearchWithoutAccents
from tools.weather.datasets import storing
from tools.weather.datasets.catalogue import DATASETS
from tools.weather.models import Place, Report
from weathermcp.console import display
from weathermcp.datasets.declarations import Dataset
from weathermcp.datasets.models import StoredData
from weathermcp.family.console import ReadOnlyAdmin, Tab
from weathermcp.family.simulation import is_demo


@admin.register(Report)
class ForecastsTab(ReadOnlyAdmin[Report]):
    """Lists StoredData, but is registered for Report to keep version 1.0's URL and permissions."""

    tab = Tab(40, "Forecasts")
    is_for_operators = True
    fields = ["place", "kind", "variant", "provider", "fetched_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        return Report.objects.filter(place__simulated=is_demo())

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return StoredDataList(StoredData, self.admin_site).changelist_view(request)


class KindFilter(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name) for name in DATASETS]

    def queryset(self, request: HttpRequest, rows: QuerySet[StoredData]) -> QuerySet[StoredData]:
        return rows.filter(dataset=self.value()) if self.value() in DATASETS else rows


class StoredDataList(SearchWithoutAccents[StoredData], ReadOnlyAdmin[StoredData]):
    tab = ForecastsTab.tab
    when_empty = (
        "Nothing is stored yet. Forecasts and other weather data appear once they are fetched."
    )
    change_list_template = "weather/stored.html"
    list_display = ["place", "kind", "dates", "provider", "age"]
    list_display_links = None
    list_filter = [KindFilter, "provider"]
    search_fields = ["label"]
    ordering = ["-fetched_at"]
    actions = ["purge"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[StoredData]:
        places = Place.objects.in_this_mode().filter(identifier=OuterRef("subject"))
        rows = StoredData.objects.in_this_mode().filter(dataset__in=DATASETS)
        return rows.annotate(place_pk=Subquery(places.values("pk"))).defer("data")

    def has_view_permission(self, request: HttpRequest, obj: StoredData | None = None) -> bool:
        return self.admin_site.get_model_admin(Report).has_view_permission(request)

    def has_purge_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("weather.delete_report")

    @admin.action(description="Purge", permissions=["purge"])
    def purge(self, request: HttpRequest, rows: QuerySet[StoredData]) -> None:
        places = Place.objects.in_this_mode().filter(identifier__in=rows.values("subject"))
        auditing.note(places, "purge")
        messages.success(request, f"Reports purged: {storing.purge(rows)}.")

    @admin.display(ordering="label")
    def place(self, row: Any) -> str:
        if row.place_pk is None:
            return str(row.label)
        return display.link(reverse("admin:weather_place_change", args=[row.place_pk]), row.label)

    @admin.display(ordering="dataset")
    def kind(self, row: StoredData) -> str:
        return row.dataset

    @admin.display(ordering="variant")
    def dates(self, row: StoredData) -> str:
        return " to ".join(dict.fromkeys(row.variant.split()))

    @admin.display(description="fetched", ordering="fetched_at")
    def age(self, row: StoredData) -> str:
        return freshness(DATASETS[row.dataset], row.fetched_at)


def freshness(dataset: Dataset[Any, Any], fetched_at: datetime) -> str:
    is_fresh = (timezone.now() - fetched_at).total_seconds() < dataset.fresh_seconds()
    state = display.pill("good", "Fresh") if is_fresh else display.pill("quiet", "Expired")
    return format_html("{} {}", state, display.ago(fetched_at))
