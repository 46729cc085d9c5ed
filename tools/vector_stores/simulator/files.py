import secrets
import time
from io import BytesIO

from django.core.files.uploadhandler import MemoryFileUploadHandler, TemporaryFileUploadHandler
from django.http.multipartparser import MultiPartParser

from tools.vector_stores.documents import BINARY_TYPES, TEXT_TYPES
from tools.vector_stores.simulator import search
from tools.vector_stores.simulator.project import Attachment, Project, SimulatedFile, SimulatedStore
from tools.vector_stores.simulator.reading import text_of
from tools.vector_stores.simulator.replies import Json, error, not_found, page_of
from weathermcp.family.simulation import Incoming, Response

CHUNKING = {"type": "static", "static": {"chunk_overlap_tokens": 400, "max_chunk_size_tokens": 800}}


def upload(project: Project, call: Incoming) -> Response:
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


def delete(project: Project, file_id: str) -> Response:
    del project.files[file_id]
    for store in project.stores.values():
        store.attached.pop(file_id, None)
    return Response({"id": file_id, "object": "file", "deleted": True})


def attach(project: Project, store: SimulatedStore, body: Json) -> Response:
    if (file_id := body.get("file_id", "")) not in project.files:
        return not_found("file", file_id)
    filename, contents = (
        project.files[file_id].described["filename"],
        project.files[file_id].contents,
    )
    if (kind := filename.rpartition(".")[2]) not in (*TEXT_TYPES, *BINARY_TYPES):
        return error(400, "Files with this extension are not supported.", code="unsupported_file")
    chunks, problem = [], None
    try:
        chunks = search.chunks_of(text_of(kind, contents))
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
    return described(store.attached[file_id])


def described(file: Attachment) -> Response:
    return Response(file.described, headers={"openai-poll-after-ms": "250"})


def listed(store: SimulatedStore, query: dict[str, str]) -> Response:
    files = [file.described for file in store.attached.values()]
    wanted = [file for file in files if query.get("filter") in (None, file["status"])]
    return page_of(wanted, query, "file")


def set_attributes(file: Attachment, body: Json) -> Response:
    file.fields["attributes"] = body.get("attributes") or {}
    return described(file)


def detach(store: SimulatedStore, file_id: str) -> Response:
    del store.attached[file_id]
    return Response({"id": file_id, "object": "vector_store.file.deleted", "deleted": True})
