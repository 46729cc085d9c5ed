"""The API's lists: the paging that they all share, and the history, usage and audit routes."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, Generic, TypeVar

from django.db.models import Model
from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from weathermcp.audit import trail
from weathermcp.history import export, selection, usage
from weathermcp.history.selection import BadFilter
from weathermcp.storage import paging

T = TypeVar("T")
M = TypeVar("M", bound=Model)

router = Router(tags=["Records"])


class Listing(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Send it as `cursor` for the next page. Null on the last.")


class ListQuery(BaseModel):
    cursor: str | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=500, description="Items on a page.")

    def refuse_others_in(self, request: HttpRequest) -> None:
        """Raise BadFilter for an unknown or repeated parameter, which django-ninja ignores."""
        accepted = type(self).model_fields
        for name, values in request.GET.lists():
            if name not in accepted:
                raise BadFilter(name[:50], f"The parameters are: {', '.join(accepted)}.")
            if len(values) > 1:
                raise BadFilter(name, "Give it once.")

    def page_by_id(self, rows: Iterable[M], as_item: Callable[[M], Any]) -> dict[str, Any]:
        """The Listing of a table that is short enough to hold in memory, oldest first."""
        page = paging.by_name(rows, lambda row: f"{row.pk:020}", self.cursor, self.limit)
        return {"items": list(map(as_item, page.rows)), "next": page.next}


class TimedQuery(ListQuery):
    since: str | None = Field(None, description="A date, or a time. UTC unless it has an offset.")
    until: str | None = Field(None, description="A date is included, and a time is excluded.")

    def times(self) -> tuple[datetime | None, datetime | None]:
        chosen = selection.select({"since": self.since, "until": self.until})
        return chosen.since, chosen.until


class HistoryQuery(TimedQuery):
    key: str | None = Field(None, description="A key's name, or else its id.")
    tool: str | None = None
    outcome: str | None = Field(None, description=f"One of: {', '.join(selection.OUTCOMES)}.")


class HistoryItem(BaseModel):
    request_id: str
    time: datetime
    key_name: str | None
    client: str | None
    address: str | None
    revision: str | None
    method: str | None
    tool: str | None
    arguments: Any = Field(description="As they were sent. Text, if they were cut short.")
    place: str | None
    cache: str | None
    upstream_ms: float
    outcome: str
    status: int
    error: str | None
    duration_ms: float
    simulated: bool
    answer: str | None = Field(description="The summary that the caller got.")
    provider: str | None
    data_age_seconds: int | None
    team: str | None


class UsageQuery(TimedQuery):
    by: usage.By = "key"


class UsageItem(BaseModel):
    name: str = Field(description="By team, it is empty for the keys that have none.")
    calls: int
    errors: int
    quota_used: float = Field(description="Upstream calls, weighted as their quotas count them.")


class AuditItem(BaseModel):
    time: datetime
    actor: str = Field(description="A user, a key, or the account that ran a command.")
    via: str = Field(description="console, api, cli, or mcp for a tool.")
    action: str
    kind: str = Field(description="What the target is, such as key, user, owner or place.")
    target: str
    changes: dict[str, list[Any]] = Field(description="Each field's old and new value.")


class HistoryListing(Listing[HistoryItem]):
    note: str = Field("", description="Present if some of these requests got no record.")


@router.get("/history", response=HistoryListing, exclude_unset=True)
def list_history(request: HttpRequest, query: Query[HistoryQuery]) -> Any:
    """Newest first. With several filters a page can be short, or empty, and not be the last."""
    query.refuse_others_in(request)
    chosen = selection.select(query.model_dump(exclude={"cursor", "limit"}))
    page = selection.page_of(chosen, query.cursor, query.limit)
    listing = {"items": [export.as_item(vars(record)) for record in page.rows], "next": page.next}
    return listing | ({"note": note} if (note := chosen.only_counted().note) else {})


@router.get("/usage", response=Listing[UsageItem])
def list_usage(request: HttpRequest, query: Query[UsageQuery]) -> Any:
    """In the order of their names. Days are UTC."""
    query.refuse_others_in(request)
    rows = usage.breakdown(query.by, *query.times())
    page = paging.by_name(rows, lambda row: row.name, query.cursor, query.limit)
    return {"items": list(map(vars, page.rows)), "next": page.next}


@router.get("/audit", response=Listing[AuditItem])
def list_changes(request: HttpRequest, query: Query[TimedQuery]) -> Any:
    """Newest first."""
    query.refuse_others_in(request)
    entries = trail.between(trail.entries(), *query.times())
    page = paging.newest_first(entries, "timestamp", query.cursor, query.limit)
    return {"items": [trail.change_of(each)._asdict() for each in page.rows], "next": page.next}
