"""Filters for the history. None scans the records for its choices, as Django's own would."""

from datetime import timedelta
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from weathermcp.history.models import Outcome, Record
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.requests import METERED
from weathermcp.protocol.tools import TOOLS

Choices = list[tuple[str, str]]


class RecordFilter(admin.SimpleListFilter):
    def accepts(self, value: str) -> bool:
        return value in dict(self.lookup_choices)

    def conditions(self, value: str) -> dict[str, Any]:
        return {str(self.parameter_name): value}

    def queryset(self, request: HttpRequest, queryset: QuerySet[Record]) -> QuerySet[Record]:
        if (value := self.value()) is None:
            return queryset
        if not self.accepts(value):
            raise IncorrectLookupParameters
        return queryset.filter(**self.conditions(value))


class TimeFilter(RecordFilter):
    title, parameter_name = "time", "last"
    HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24}

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        return [(name, f"Last {name}") for name in self.HOURS]

    def conditions(self, value: str) -> dict[str, Any]:
        return {"time__gte": timezone.now() - timedelta(hours=self.HOURS[value])}


class OutcomeFilter(RecordFilter):
    title = parameter_name = "outcome"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        named = [(outcome.value, str(outcome.label)) for outcome in Outcome]
        return [named[0], ("errors", "Any error"), ("unanswered", "Our failures"), *named[1:]]

    def conditions(self, value: str) -> dict[str, Any]:
        if value == "unanswered":
            return {"outcome__in": [Outcome.TOOL_ERROR, Outcome.SERVER_ERROR], "unanswered": True}
        if value == "errors":
            return {"outcome__in": [outcome for outcome in Outcome if outcome != Outcome.OK]}
        return {"outcome": value}


class CacheFilter(RecordFilter):
    title, parameter_name = "cache result", "cache"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        return [(result.value, str(result.label)) for result in Record.Cache]


class KeyFilter(RecordFilter):
    title = parameter_name = "key"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        return [(str(pk), name) for pk, name in ApiKey.objects.values_list("pk", "name")]


class ToolFilter(RecordFilter):
    title = parameter_name = "tool"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        return [(name, name) for name, tool in TOOLS.items() if name == tool.name]


class DurationFilter(RecordFilter):
    title, parameter_name = "duration", "slower_than"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Choices:
        return [("100", "Over 100 ms"), ("1000", "Over 1 s"), ("5000", "Over 5 s")]

    def accepts(self, value: str) -> bool:
        return value.isdecimal() and len(value) < 9

    def conditions(self, value: str) -> dict[str, Any]:
        return {"duration_ms__gt": int(value), "method__in": list(METERED)}
