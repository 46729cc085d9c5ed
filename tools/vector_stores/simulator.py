"""Simulates OpenAI's vector stores and files, which last as long as the process.

It indexes a document's text in chunks, and ranks those by the words of the query. OpenAI ranks them
by meaning instead.
"""

import html
import math
import re
import secrets
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from io import BytesIO
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import orjson
from anyascii import anyascii
from django.core.files.uploadhandler import MemoryFileUploadHandler, TemporaryFileUploadHandler
from django.http.multipartparser import MultiPartParser

from tools.vector_stores.documents import BINARY_TYPES, MAX_BYTES, TEXT_TYPES
from weathermcp.family.simulation import Incoming, Response

Json = dict[str, Any]
STATES = ("in_progress", "completed", "failed", "cancelled")
CHANGEABLE = {"name", "metadata", "expires_after"}
CREATE_FIELDS = {*CHANGEABLE, "description", "file_ids", "chunking_strategy"}
CHUNKING = {"type": "static", "static": {"chunk_overlap_tokens": 400, "max_chunk_size_tokens": 800}}
CHUNK_CHARACTERS = 1200
OVERLAP_CHARACTERS = 100
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_OFFICE_TEXT = re.compile(r"word/document\.xml|ppt/slides/slide\d+\.xml")
# Microsoft Word may split one word into several runs.
_WORD_RUN = re.compile(r"</?[wa]:[rt]\b[^<>]*>")
_TAG = re.compile(r"<[^<>]*>")
_lock = threading.Lock()


class SimulatedFile(NamedTuple):
    described: Json
    contents: bytes


class Chunk(NamedTuple):
    text: str
    words: frozenset[str]


@dataclass
class Attachment:
    """A file in a store. It counts as indexed once `indexed_at` has passed."""

    fields: Json
    filename: str
    chunks: list[Chunk]
    problem: Json | None
    indexed_at: float  # This is a value of `time.monotonic`.

    @property
    def status(self) -> str:
        if time.monotonic() < self.indexed_at:
            return "in_progress"
        return "failed" if self.problem else "completed"

    @property
    def usage_bytes(self) -> int:
        return sum(len(chunk.text) for chunk in self.chunks) if self.status == "completed" else 0

    @property
    def described(self) -> Json:
        status = self.status
        problem = self.problem if status == "failed" else None
        return self.fields | {
            "status": status,
            "usage_bytes": self.usage_bytes,
            "last_error": problem,
        }


@dataclass
class SimulatedStore:
    fields: Json
    attached: dict[str, Attachment] = field(default_factory=dict)

    @property
    def described(self) -> Json:
        counts = Counter(file.status for file in self.attached.values())
        expiry, last_active_at = self.fields["expires_after"], self.fields["last_active_at"]
        return self.fields | {
            "status": "in_progress" if counts["in_progress"] else "completed",
            "usage_bytes": sum(file.usage_bytes for file in self.attached.values()),
            "file_counts": {state: counts[state] for state in STATES} | {"total": counts.total()},
            "expires_at": last_active_at + 86_400 * expiry["days"] if expiry else None,
        }


@dataclass
class Project:
    """All that the simulated OpenAI project holds."""

    stores: dict[str, SimulatedStore] = field(default_factory=dict)
    files: dict[str, SimulatedFile] = field(default_factory=dict)
    indexing_seconds: float = 0.2


def respond(call: Incoming) -> Response:
    if not call.headers.get("Authorization", "").startswith("Bearer "):
        return error(401, "You didn't provide an API key.")
    with _lock:
        project: Project = call.state.setdefault("openai", Project())
        return _route(project, call) or error(404, f"Invalid URL ({call.method} {call.path})")


def _route(project: Project, call: Incoming) -> Response | None:
    match call.method, call.path.split("/")[1:]:
        case "POST", ["files"]:
            return _upload_file(project, call)
        case _, ["files", file_id] if file_id not in project.files:
            return _not_found("file", file_id)
        case "GET", ["files", file_id]:
            return Response(project.files[file_id].described)
        case "DELETE", ["files", file_id]:
            return _delete_file(project, file_id)
        case "POST", ["vector_stores"]:
            return _create_store(project, _body(call))
        case "GET", ["vector_stores"]:
            described = [store.described for store in project.stores.values()]
            return _page_of(described, call.query, "vector store")
        case _, ["vector_stores", store_id, *_] if store_id not in project.stores:
            return _not_found("vector store", store_id)
        case _, ["vector_stores", store_id, *rest]:
            return _route_in_store(project, project.stores[store_id], call, rest)
    return None


def _route_in_store(
    project: Project, store: SimulatedStore, call: Incoming, path: list[str]
) -> Response | None:
    match call.method, path:
        case "GET", []:
            return Response(store.described)
        case "POST", []:
            return _update_store(store, _body(call))
        case "DELETE", []:
            return _delete_store(project, store)
        case "POST", ["search"]:
            return _search(store, _body(call))
        case "POST", ["files"]:
            return _attach(project, store, _body(call))
        case "GET", ["files"]:
            return _list_files(store, call.query)
        case _, ["files", file_id] if file_id not in store.attached:
            return _not_found("file", file_id)
        case "GET", ["files", file_id]:
            return _attachment_reply(store.attached[file_id])
        case "POST", ["files", file_id]:
            return _set_attributes(store.attached[file_id], _body(call))
        case "DELETE", ["files", file_id]:
            return _detach(store, file_id)
    return None


def _body(call: Incoming) -> Json:
    return dict(orjson.loads(call.body or b"{}"))


def _create_store(project: Project, body: Json) -> Response:
    if refusal := _refusal(body, CREATE_FIELDS):
        return refusal
    store_id, now = f"vs_{secrets.token_hex(16)}", int(time.time())
    project.stores[store_id] = SimulatedStore(
        {
            "id": store_id,
            "object": "vector_store",
            "name": body.get("name"),
            "created_at": now,
            "metadata": body.get("metadata") or {},
            "expires_after": body.get("expires_after"),
            "last_active_at": now,
        }
    )
    return Response(project.stores[store_id].described)


def _update_store(store: SimulatedStore, body: Json) -> Response:
    if refusal := _refusal(body, CHANGEABLE):
        return refusal
    store.fields |= body
    return Response(store.described)


def _delete_store(project: Project, store: SimulatedStore) -> Response:
    store_id = store.fields["id"]
    del project.stores[store_id]
    return Response({"id": store_id, "object": "vector_store.deleted", "deleted": True})


def _refusal(body: Json, allowed: set[str]) -> Response | None:
    expiry, metadata = body.get("expires_after"), body.get("metadata") or {}
    if not body.keys() <= allowed:
        return error(400, "Unknown parameter.")
    if expiry and (
        expiry.get("anchor") != "last_active_at" or not 1 <= expiry.get("days", 0) <= 365
    ):
        return error(400, "Invalid 'expires_after'.")
    if len(metadata) > 16 or any(
        len(name) > 64 or len(text) > 512 for name, text in metadata.items()
    ):
        return error(400, "Invalid 'metadata'.")
    return None


def _upload_file(project: Project, call: Incoming) -> Response:
    meta = {"CONTENT_TYPE": call.headers["Content-Type"], "CONTENT_LENGTH": len(call.body)}
    handlers = [MemoryFileUploadHandler(), TemporaryFileUploadHandler()]
    form, sent = MultiPartParser(meta, BytesIO(call.body), handlers, "utf-8").parse()
    if form.get("purpose") != "assistants" or "file" not in sent:
        return error(400, "'file' and 'purpose' are required.")
    with sent.getlist("file")[0] as file:
        filename, contents = file.name, file.read()
    described: Json = {
        "id": f"file-{secrets.token_hex(11)}",
        "object": "file",
        "bytes": len(contents),
        "created_at": int(time.time()),
        "expires_at": None,
        "filename": filename,
        "purpose": "assistants",
        "status": "processed",
        "status_details": None,
    }
    project.files[described["id"]] = SimulatedFile(described, contents)
    return Response(described)


def _delete_file(project: Project, file_id: str) -> Response:
    del project.files[file_id]
    for store in project.stores.values():
        store.attached.pop(file_id, None)
    return Response({"id": file_id, "object": "file", "deleted": True})


def _attach(project: Project, store: SimulatedStore, body: Json) -> Response:
    if (file_id := body.get("file_id", "")) not in project.files:
        return _not_found("file", file_id)
    filename, contents = (
        project.files[file_id].described["filename"],
        project.files[file_id].contents,
    )
    if (kind := filename.rpartition(".")[2]) not in (*TEXT_TYPES, *BINARY_TYPES):
        return error(400, "Files with this extension are not supported.", code="unsupported_file")
    chunks, problem = [], None
    try:
        chunks = _chunks_of(_text_of(kind, contents))
    except ValueError as reason:
        problem = {"code": "unsupported_file", "message": str(reason)}
    fields = {
        "id": file_id,
        "object": "vector_store.file",
        "vector_store_id": store.fields["id"],
        "created_at": int(time.time()),
        "attributes": body.get("attributes") or {},
        "chunking_strategy": CHUNKING,
    }
    indexed_at = time.monotonic() + project.indexing_seconds
    store.attached[file_id] = Attachment(fields, filename, chunks, problem, indexed_at)
    return _attachment_reply(store.attached[file_id])


def _attachment_reply(file: Attachment) -> Response:
    return Response(file.described, headers={"openai-poll-after-ms": "250"})


def _list_files(store: SimulatedStore, query: dict[str, str]) -> Response:
    files = [file.described for file in store.attached.values()]
    wanted = [file for file in files if query.get("filter") in (None, file["status"])]
    return _page_of(wanted, query, "file")


def _set_attributes(file: Attachment, body: Json) -> Response:
    file.fields["attributes"] = body.get("attributes") or {}
    return _attachment_reply(file)


def _detach(store: SimulatedStore, file_id: str) -> Response:
    del store.attached[file_id]
    return Response({"id": file_id, "object": "vector_store.file.deleted", "deleted": True})


def _text_of(kind: str, contents: bytes) -> str:
    """Extract a document's text. Raises ValueError with the reason if it cannot."""
    try:
        if kind in ("docx", "pptx"):
            return _without_tags(_WORD_RUN.sub("", _office_xml(contents)))
        if kind in TEXT_TYPES:
            text = contents.decode("utf-8-sig")
            return _without_tags(text) if kind == "html" else text
    except (UnicodeError, BadZipFile):
        raise ValueError("The simulator could not read the file. It needs text in UTF-8.") from None
    raise ValueError(f"The simulator does not read .{kind} files, although OpenAI does.")


def _office_xml(contents: bytes) -> str:
    xml = b""
    with ZipFile(BytesIO(contents)) as archive:
        for name in filter(_OFFICE_TEXT.fullmatch, archive.namelist()):
            xml += archive.open(name).read(4 * MAX_BYTES - len(xml))
    return xml.decode()


def _without_tags(markup: str) -> str:
    return html.unescape(_TAG.sub(" ", markup))


def _chunks_of(text: str) -> list[Chunk]:
    text, step = text.strip(), CHUNK_CHARACTERS - OVERLAP_CHARACTERS
    starts = range(0, max(1, len(text) - OVERLAP_CHARACTERS), step)
    parts = (text[start : start + CHUNK_CHARACTERS] for start in starts)
    return [Chunk(part, _words(part)) for part in parts]


def _search(store: SimulatedStore, body: Json) -> Response:
    query, limit = body.get("query"), body.get("max_num_results", 10)
    if not query or not 1 <= limit <= 50:
        return error(400, "Invalid 'query' or 'max_num_results'.")
    queries = [query] if isinstance(query, str) else query
    least = body.get("ranking_options", {}).get("score_threshold", 0)
    indexed = [file for file in store.attached.values() if file.status == "completed"]
    chunks = [chunk for file in indexed for chunk in file.chunks]
    weights = {word: _rarity(word, chunks) for word in _words(" ".join(queries))}
    found: list[Json] = [
        {
            "file_id": file.fields["id"],
            "filename": file.filename,
            "score": score,
            "attributes": file.fields["attributes"],
            "content": [{"type": "text", "text": chunk.text}],
        }
        for file in indexed
        for chunk in file.chunks
        if (score := _score(chunk, weights)) and score >= least
    ]
    return Response(
        {
            "object": "vector_store.search_results.page",
            "search_query": queries,
            "data": sorted(found, key=lambda passage: -passage["score"])[:limit],
            "has_more": False,
            "next_page": None,
        }
    )


def _score(chunk: Chunk, weights: dict[str, float]) -> float:
    """The weighted share of the query's words that the chunk has, from 0 to 1."""
    matched = sum(weights[word] for word in weights if word in chunk.words)
    return round(matched / sum(weights.values()), 4) if matched else 0


def _rarity(word: str, chunks: list[Chunk]) -> float:
    having = sum(word in chunk.words for chunk in chunks)
    return math.log(2 + len(chunks) / max(1, having))


def _words(text: str) -> frozenset[str]:
    return frozenset(map(_stem, set(_WORD.findall(text))))


@lru_cache(50_000)
def _stem(word: str) -> str:
    return anyascii(word).lower().removesuffix("s")


def error(
    status: int, message: str, kind: str = "invalid_request_error", code: str | None = None
) -> Response:
    return Response(
        {"error": {"message": message, "type": kind, "param": None, "code": code}}, status
    )


def _not_found(what: str, object_id: str) -> Response:
    return error(404, f"No {what} found with id '{object_id}'.")


def _page_of(objects: list[Json], query: dict[str, str], what: str) -> Response:
    """One page of a list, as the query asks for it. Give `objects` with the oldest first."""
    limit, after, before = int(query.get("limit", 20)), query.get("after"), query.get("before")
    if not 1 <= limit <= 100:
        return error(400, "Invalid 'limit'.")
    objects = objects if query.get("order") == "asc" else objects[::-1]
    ids = [each["id"] for each in objects]
    if unknown := [cursor for cursor in (after, before) if cursor and cursor not in ids]:
        return _not_found(what, unknown[0])
    objects = objects[ids.index(after) + 1 if after else 0 : ids.index(before) if before else None]
    page = objects[-limit:] if before and not after else objects[:limit]
    return Response(
        {
            "object": "list",
            "data": page,
            "first_id": page[0]["id"] if page else None,
            "last_id": page[-1]["id"] if page else None,
            "has_more": len(objects) > limit,
        }
    )
