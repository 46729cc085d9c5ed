"""The search box of the Places and Forecasts tabs."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from weathermcp.console.tabs import M
from weathermcp.history.search import fold


class SearchWithoutAccents(admin.ModelAdmin[M]):
    """As in the history, `zurich` finds Zürich, and a label can be pasted with its commas."""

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
