"""What the API's lists share: their parameters, and their pages."""

from datetime import datetime
from typing import Generic, TypeVar

from django.http import HttpRequest
from pydantic import BaseModel, Field

from weathermcp.history import selection
from weathermcp.history.selection import BadFilter

T = TypeVar("T")


class Listing(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Send it as `cursor` for the next page. Null on the last.")


class ListQuery(BaseModel):
    cursor: str | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=500, description="Items on a page.")

    def refuse_others_in(self, request: HttpRequest) -> None:
        """A misspelt or repeated filter would otherwise be passed over."""
        accepted = type(self).model_fields
        for name, values in request.GET.lists():
            if name not in accepted:
                raise BadFilter(name[:50], f"The parameters are: {', '.join(accepted)}.")
            if len(values) > 1:
                raise BadFilter(name, "Give it once.")


class TimedQuery(ListQuery):
    since: str | None = Field(None, description="A date, or a time. UTC unless it has an offset.")
    until: str | None = Field(None, description="A date is included, and a time is excluded.")

    def times(self) -> tuple[datetime | None, datetime | None]:
        chosen = selection.select({"since": self.since, "until": self.until})
        return chosen.since, chosen.until
