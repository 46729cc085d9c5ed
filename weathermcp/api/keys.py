"""The API's routes for keys. A route's docstring is its description in the OpenAPI schema."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Body, Query, Router, Status
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Strict, WithJsonSchema

from weathermcp.accounts import status
from weathermcp.api.access import held_by
from weathermcp.api.lists import Listing, ListQuery
from weathermcp.keys import issuing
from weathermcp.keys.models import MAX_NAME, ApiKey

MAX_NOTE = 10_000
MAX_LIMIT = 2**31 - 1

router = Router(tags=["Keys"])


def _read_expiry(sent: Any) -> datetime | None:
    return None if sent is None else issuing.read_expiry(str(sent))


Limit = Annotated[int, Strict(), Field(ge=0, le=MAX_LIMIT, description="0 means no limit.")]
Label = Annotated[str, Field(max_length=MAX_NAME)]
ToolList = Annotated[list[str], Field(description="Empty means all that the scopes allow.")]
Expiry = Annotated[
    datetime | None,
    BeforeValidator(_read_expiry),
    WithJsonSchema({"type": ["string", "null"], "examples": ["2027-12-31"]}),
    Field(description="A date, which is included; a time, in UTC unless it says; or null."),
]


def _left_out() -> Any:
    """Make a field optional, with no default in the schema. Only fields that are sent are used."""
    return Field(default_factory=lambda: None)


class KeyChanges(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"paused": True}]})

    name: Label = _left_out()
    team: Label = _left_out()
    note: Annotated[str, Field(max_length=MAX_NOTE)] = _left_out()
    scopes: list[str] = _left_out()
    tools: ToolList = _left_out()
    per_minute: Limit = _left_out()
    per_day: Limit = _left_out()
    expires_at: Expiry = _left_out()
    paused: Annotated[bool, Strict()] = _left_out()


class NewKey(KeyChanges):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "alice", "team": "web"}]})

    name: Label


class Rotation(BaseModel):
    model_config = ConfigDict(extra="forbid")

    overlap_hours: Annotated[int, Strict()] = Field(
        issuing.DEFAULT_OVERLAP_HOURS,
        ge=0,
        le=issuing.MAX_OVERLAP_HOURS,
        description="How long the old secret, and at most any older one, keeps working.",
    )


class Key(BaseModel):
    id: int
    name: str
    team: str
    note: str
    scopes: list[str]
    tools: ToolList
    per_minute: int
    per_day: int
    expires_at: datetime | None
    paused: bool
    state: Literal["active", "paused", "expired", "revoked"]
    status: Literal["active", "paused", "expired", "revoked", "signed-out", "lapsed"] = Field(
        description="The state, except for an active connection that needs a new sign-in."
    )
    created_at: datetime
    last_used_at: datetime | None


class KeyWithSecret(Key):
    secret: str = Field(description="It is given this once, and is not stored.")
    warning: str | None = Field(description="Why the secret would be refused now, if it would.")


class Mistake(BaseModel):
    type: str
    loc: list[str | int] = Field(description='Where it is, as ["body", "name"].')
    msg: str


class Mistakes(BaseModel):
    detail: list[Mistake]


@router.get("", response=Listing[Key])
def list_keys(request: HttpRequest, query: Query[ListQuery]) -> Any:
    """Oldest first."""
    query.refuse_others_in(request)
    page = query.page_by_id(ApiKey.objects.all(), lambda key: key)
    return page | {"items": [each.as_item() for each in status.of_all(page["items"])]}


@router.post("", response={201: KeyWithSecret, 422: Mistakes})
def create_key(request: HttpRequest, body: NewKey) -> Any:
    """By default it has the scope `weather`, and 120 calls a minute and 10,000 a day.

    With `tools` and no `scopes`, it has just the scopes that those tools need.
    """
    key = issuing.new_key(body.model_dump(exclude_unset=True))
    return Status(201, _with_secret(key, issuing.issue(key, held=held_by(request))))


@router.get("/{int:id}", response=Key)
def get_key(request: HttpRequest, id: int) -> Any:
    return status.of(get_object_or_404(ApiKey, pk=id)).as_item()


@router.patch("/{int:id}", response={200: Key, 422: Mistakes})
def update_key(request: HttpRequest, id: int, body: KeyChanges) -> Any:
    """Only the fields that are sent change."""
    key = get_object_or_404(ApiKey, pk=id)
    issuing.update(key, body.model_dump(exclude_unset=True), held=held_by(request))
    return status.of(key).as_item()


@router.post("/{int:id}/rotate", response=KeyWithSecret)
def rotate_key(request: HttpRequest, id: int, body: Body[Rotation | None] = None) -> Any:
    """The key gets a new secret, and keeps its history, scopes and limits."""
    key = get_object_or_404(ApiKey, pk=id)
    overlap = timedelta(hours=(body or Rotation()).overlap_hours)
    return _with_secret(key, issuing.rotate(key, overlap=overlap, held=held_by(request)))


@router.post("/{int:id}/revoke", response=Key)
def revoke_key(request: HttpRequest, id: int) -> Any:
    """The key stops for good. Its name can then be used again."""
    key = get_object_or_404(ApiKey, pk=id)
    issuing.revoke(key, held=held_by(request))
    return status.of(key).as_item()


def _with_secret(key: ApiKey, secret: str) -> dict[str, Any]:
    warning = issuing.warning_for(key) or None
    return status.of(key).as_item() | {"secret": secret, "warning": warning}
