"""The operations of OpenAI's vector store and file APIs."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import orjson

from tools.vector_stores.client import ask
from tools.vector_stores.documents import Document
from tools.vector_stores.objects import (
    Deletion,
    FilePage,
    Page,
    SearchResults,
    Store,
    StoreFile,
    UploadedFile,
)
from weathermcp.family.upstream import Request

Json = dict[str, Any]
Params = Mapping[str, str | int]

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
    return ask(request, Store, if_in_doubt=doubt)


def list_stores(params: Params) -> Page:
    names_a_store = {"after", "before"} & params.keys()
    return ask(
        Request("/vector_stores", params), Page, if_missing=NO_STORE if names_a_store else ""
    )


def get_store(store_id: str) -> Store:
    return ask(Request(_store(store_id)), Store, if_missing=NO_STORE)


def update_store(store_id: str, body: Json) -> Store:
    doubt = "The change may have been made. It is safe to send it again."
    return ask(_post(_store(store_id), body), Store, if_missing=NO_STORE, if_in_doubt=doubt)


def delete_store(store_id: str) -> Deletion:
    return ask(Request(_store(store_id), method="DELETE"), Deletion, if_missing=NO_STORE)


def search(store_id: str, body: Json) -> SearchResults:
    return ask(_post(f"{_store(store_id)}/search", body), SearchResults, if_missing=NO_STORE)


def upload(document: Document, spare_seconds: float) -> UploadedFile:
    request = Request(
        "/files", method="POST", form={"purpose": "assistants"}, files={"file": document}
    )
    doubt = "Nothing was added to the store, but the upload may be among the project's files."
    return ask(request, UploadedFile, if_in_doubt=doubt, spare_seconds=spare_seconds)


def get_upload(file_id: str) -> UploadedFile:
    return ask(Request(_file(file_id)), UploadedFile, if_missing=NO_FILE)


def delete_upload(file_id: str) -> Deletion:
    """This takes it out of every store."""
    return ask(Request(_file(file_id), method="DELETE"), Deletion, if_missing=NO_FILE)


def attach(
    store_id: str, file_id: str, attributes: Json | None, spare_seconds: float = 0
) -> StoreFile:
    body = {"file_id": file_id} | ({"attributes": attributes} if attributes else {})
    return ask(
        Request(f"{_store(store_id)}/files", method="POST", body=orjson.dumps(body)),
        StoreFile,
        if_missing=NO_STORE_OR_FILE,
        if_in_doubt="It is safe to send the same call again.",
        spare_seconds=spare_seconds,
    )


def list_files(store_id: str, params: Params) -> FilePage:
    missing = NO_STORE_OR_FILE if "after" in params else NO_STORE
    return ask(Request(f"{_store(store_id)}/files", params), FilePage, if_missing=missing)


def get_file(store_id: str, file_id: str) -> StoreFile:
    return ask(Request(_store(store_id) + _file(file_id)), StoreFile, if_missing=NOT_IN_THE_STORE)


def set_attributes(store_id: str, file_id: str, attributes: Json) -> StoreFile:
    request = _post(_store(store_id) + _file(file_id), {"attributes": attributes})
    return ask(request, StoreFile, if_missing=NOT_IN_THE_STORE)


def detach(store_id: str, file_id: str) -> Deletion:
    request = Request(_store(store_id) + _file(file_id), method="DELETE")
    return ask(request, Deletion, if_missing=NOT_IN_THE_STORE)


def _post(path: str, body: Json) -> Request:
    return Request(path, method="POST", body=orjson.dumps(body), is_repeatable=True)


def _store(store_id: str) -> str:
    return f"/vector_stores/{store_id}"


def _file(file_id: str) -> str:
    """Unlike a store's id, which a pattern has checked, a file's can come from a reply."""
    return f"/files/{quote(file_id, safe='')}"
