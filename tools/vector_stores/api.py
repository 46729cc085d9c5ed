"""The operations of OpenAI's vector store and file APIs."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import orjson

from tools.vector_stores.client import (
    Deletion,
    FilePage,
    Page,
    SearchResults,
    Store,
    StoreFile,
    UploadedFile,
    send,
)
from tools.vector_stores.documents import Document
from weathermcp.family import ServiceError, ToolError
from weathermcp.family.upstream import Request, run_all

Json = dict[str, Any]
Params = Mapping[str, str | int]

NAMES_AT_ONCE = 10
CACHED_NAMES = 2000
NO_STORE = (
    "Vector store not found. It may already have been deleted; vector-store-list shows the ids."
)
NO_FILE = "File not found. It may already have been deleted; check its id."
NOT_IN_THE_STORE = (
    "The store has no such file, or there is no such store. It may already have been removed; "
    "vector-store-file-list shows the ids."
)
NO_STORE_OR_FILE = "Vector store or file not found. Check both ids."


def create_store(body: Json) -> Store:
    doubt = "The store may have been created: check vector-store-list before trying again."
    request = Request("/vector_stores", method="POST", body=orjson.dumps(body))
    return send(request, Store, if_in_doubt=doubt)


def list_stores(params: Params) -> Page:
    names_a_store = {"after", "before"} & params.keys()
    return send(
        Request("/vector_stores", params), Page, if_missing=NO_STORE if names_a_store else ""
    )


def get_store(store_id: str) -> Store:
    return send(Request(_store(store_id)), Store, if_missing=NO_STORE)


def update_store(store_id: str, body: Json) -> Store:
    doubt = "The change may have been made. It is safe to send it again."
    return send(_post(_store(store_id), body), Store, if_missing=NO_STORE, if_in_doubt=doubt)


def delete_store(store_id: str) -> Deletion:
    return send(Request(_store(store_id), method="DELETE"), Deletion, if_missing=NO_STORE)


def search(store_id: str, body: Json) -> SearchResults:
    return send(_post(f"{_store(store_id)}/search", body), SearchResults, if_missing=NO_STORE)


def upload(document: Document, spare_seconds: float) -> UploadedFile:
    request = Request(
        "/files", method="POST", form={"purpose": "assistants"}, files={"file": document}
    )
    doubt = "Nothing was added to the store, but the upload may be among the project's files."
    return send(request, UploadedFile, if_in_doubt=doubt, spare_seconds=spare_seconds)


def get_upload(file_id: str) -> UploadedFile:
    return send(Request(_file(file_id)), UploadedFile, if_missing=NO_FILE)


def delete_upload(file_id: str) -> Deletion:
    """Delete a file from OpenAI, which also takes it out of every store."""
    return send(Request(_file(file_id), method="DELETE"), Deletion, if_missing=NO_FILE)


def attach(
    store_id: str, file_id: str, attributes: Json | None, spare_seconds: float = 0
) -> StoreFile:
    body = {"file_id": file_id} | ({"attributes": attributes} if attributes else {})
    return send(
        Request(f"{_store(store_id)}/files", method="POST", body=orjson.dumps(body)),
        StoreFile,
        if_missing=NO_STORE_OR_FILE,
        if_in_doubt="It is safe to send the same call again.",
        spare_seconds=spare_seconds,
    )


def list_files(store_id: str, params: Params) -> FilePage:
    missing = NO_STORE_OR_FILE if "after" in params else NO_STORE
    return send(Request(f"{_store(store_id)}/files", params), FilePage, if_missing=missing)


def get_file(store_id: str, file_id: str) -> StoreFile:
    return send(Request(_store(store_id) + _file(file_id)), StoreFile, if_missing=NOT_IN_THE_STORE)


def set_attributes(store_id: str, file_id: str, attributes: Json) -> StoreFile:
    request = _post(_store(store_id) + _file(file_id), {"attributes": attributes})
    return send(request, StoreFile, if_missing=NOT_IN_THE_STORE)


def detach(store_id: str, file_id: str) -> Deletion:
    request = Request(_store(store_id) + _file(file_id), method="DELETE")
    return send(request, Deletion, if_missing=NOT_IN_THE_STORE)


def with_names(files: list[StoreFile]) -> list[StoreFile]:
    """Add each file's name where it can be fetched. OpenAI's list of a store has no names."""
    return run_all(_with_name, files, at_once=NAMES_AT_ONCE)


def name_of(file_id: str) -> str | None:
    with suppress(ToolError, ServiceError):
        return _fetch_name(file_id)
    return None


def _with_name(file: StoreFile) -> StoreFile:
    name = name_of(file.id)
    return file if name is None else file.model_copy(update={"filename": name})


@lru_cache(CACHED_NAMES)
def _fetch_name(file_id: str) -> str:
    """Fetch a file's name. It is cached for good, because a file cannot be renamed."""
    return get_upload(file_id).filename


def _post(path: str, body: Json) -> Request:
    return Request(path, method="POST", body=orjson.dumps(body), is_repeatable=True)


def _store(store_id: str) -> str:
    return f"/vector_stores/{store_id}"


def _file(file_id: str) -> str:
    """The id is quoted, since it can come from a reply, where no pattern has checked it."""
    return f"/files/{quote(file_id, safe='')}"
