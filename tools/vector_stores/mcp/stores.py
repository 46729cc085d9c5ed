"""Tools for the stores themselves."""

from typing import Annotated, Any, Literal

from pydantic import Field

from tools.vector_stores import api, client
from tools.vector_stores.mcp.ids import StoreId
from tools.vector_stores.objects import Deletion, Page, Store
from weathermcp.family import Arguments, ToolError, scope, tool

READ = scope(
    "vector_stores:read",
    "List and read OpenAI vector stores",
    instructions="vector-store-list and vector-store-get show the server's OpenAI vector stores.",
)
WRITE = scope(
    "vector_stores:write",
    "Create, update and delete OpenAI vector stores",
    instructions="vector-store-create makes an empty OpenAI vector store. vector-store-delete "
    "cannot be undone, so confirm it with the user first.",
)

Metadata = dict[Annotated[str, Field(max_length=64)], Annotated[str, Field(max_length=512)]]


class NewStore(Arguments):
    name: str | None = Field(None, description="A name for the store.")
    expires_after_days: int | None = Field(
        None, ge=1, le=365, description="Expire after this many days without use. Default: never."
    )
    metadata: Metadata | None = Field(
        None, max_length=16, description="Up to 16 text values (512 characters) by name (64)."
    )


class Paging(Arguments):
    limit: int = Field(20, ge=1, le=100, description="Stores on the page. Default: 20.")
    order: Literal["asc", "desc"] = Field("desc", description="By creation time. Default: desc.")
    after: StoreId | None = Field(None, description="For the next page: this page's last_id.")
    before: StoreId | None = Field(None, description="For the page before: this page's first_id.")


class OneStore(Arguments):
    vector_store_id: StoreId = Field(description="The store's id, which begins with vs_.")


class StoreChanges(OneStore):
    name: str | None = Field(None, description="A new name.")
    expires_after_days: int | None = Field(
        None, ge=1, le=365, description="Expire after this many days without use."
    )
    metadata: Metadata | None = Field(
        None,
        max_length=16,
        description="Up to 16 text values (512 characters) by name (64). Give all to be kept.",
    )


@tool(
    name="vector-store-create",
    title="Create a vector store",
    scope=WRITE,
    read_only=False,
    idempotent=False,
    examples=[{"name": "Trial", "expires_after_days": 1}],
    missing_setting=client.missing_setting,
)
def create_store(arguments: NewStore) -> Store:
    """Creates an empty OpenAI vector store. Each call makes a new one."""
    return api.create_store(_as_sent(arguments))


@tool(
    name="vector-store-list",
    title="List vector stores",
    examples=[{"limit": 5}],
    scope=READ,
    missing_setting=client.missing_setting,
)
def list_stores(arguments: Paging) -> Page:
    """Lists OpenAI vector stores, a page at a time."""
    return api.list_stores(arguments.model_dump(exclude_none=True))


@tool(
    name="vector-store-get",
    title="Get a vector store",
    scope=READ,
    missing_setting=client.missing_setting,
)
def get_store(arguments: OneStore) -> Store:
    """Gives one OpenAI vector store: its status, size, file counts, expiry and metadata."""
    return api.get_store(arguments.vector_store_id)


@tool(
    name="vector-store-delete",
    title="Delete a vector store",
    scope=WRITE,
    read_only=False,
    destructive=True,
    missing_setting=client.missing_setting,
)
def delete_store(arguments: OneStore) -> Deletion:
    """Deletes an OpenAI vector store for good."""
    return api.delete_store(arguments.vector_store_id)


@tool(
    name="vector-store-update",
    title="Update a vector store",
    scope=WRITE,
    read_only=False,
    destructive=True,
    missing_setting=client.missing_setting,
)
def update_store(arguments: StoreChanges) -> Store:
    """Changes an OpenAI vector store's name, expiry or metadata. What is not given stays."""
    if not (changes := _as_sent(arguments)):
        raise ToolError("Give at least one of name, expires_after_days and metadata.")
    return api.update_store(arguments.vector_store_id, changes)


def _as_sent(arguments: NewStore | StoreChanges) -> dict[str, Any]:
    body = arguments.model_dump(include={"name", "metadata"}, exclude_none=True)
    if arguments.expires_after_days:
        body["expires_after"] = {"anchor": "last_active_at", "days": arguments.expires_after_days}
    return body
