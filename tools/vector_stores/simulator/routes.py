import threading

import orjson

from tools.vector_stores.simulator import files, search, stores
from tools.vector_stores.simulator.project import Project, SimulatedStore
from tools.vector_stores.simulator.replies import Json, error, not_found, page_of
from weathermcp.family.simulation import Incoming, Response

_lock = threading.Lock()


def respond(call: Incoming) -> Response:
    if not call.headers.get("Authorization", "").startswith("Bearer "):
        return error(401, "You didn't provide an API key.")
    with _lock:
        project: Project = call.state.setdefault("openai", Project())
        return _route(project, call) or error(404, f"Invalid URL ({call.method} {call.path})")


def _route(project: Project, call: Incoming) -> Response | None:
    match call.method, call.path.split("/")[1:]:
        case "POST", ["files"]:
            return files.upload(project, call)
        case _, ["files", file_id] if file_id not in project.files:
            return not_found("file", file_id)
        case "GET", ["files", file_id]:
            return Response(project.files[file_id].described)
        case "DELETE", ["files", file_id]:
            return files.delete(project, file_id)
        case "POST", ["vector_stores"]:
            return stores.create(project, _body(call))
        case "GET", ["vector_stores"]:
            described = [store.described for store in project.stores.values()]
            return page_of(described, call.query, "vector store")
        case _, ["vector_stores", store_id, *_] if store_id not in project.stores:
            return not_found("vector store", store_id)
        case _, ["vector_stores", store_id, *rest]:
            return _route_in(project, project.stores[store_id], call, rest)
    return None


def _route_in(
    project: Project, store: SimulatedStore, call: Incoming, path: list[str]
) -> Response | None:
    match call.method, path:
        case "GET", []:
            return Response(store.described)
        case "POST", []:
            return stores.update(store, _body(call))
        case "DELETE", []:
            return stores.delete(project, store)
        case "POST", ["search"]:
            return search.respond(store, _body(call))
        case "POST", ["files"]:
            return files.attach(project, store, _body(call))
        case "GET", ["files"]:
            return files.listed(store, call.query)
        case _, ["files", file_id] if file_id not in store.attached:
            return not_found("file", file_id)
        case "GET", ["files", file_id]:
            return files.described(store.attached[file_id])
        case "POST", ["files", file_id]:
            return files.set_attributes(store.attached[file_id], _body(call))
        case "DELETE", ["files", file_id]:
            return files.detach(store, file_id)
    return None


def _body(call: Incoming) -> Json:
    return dict(orjson.loads(call.body or b"{}"))
