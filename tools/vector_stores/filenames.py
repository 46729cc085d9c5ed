"""Files' names. A store's list has none, so each takes a request of its own, once."""

from contextlib import suppress
from functools import lru_cache

from tools.vector_stores import api
from tools.vector_stores.objects import StoreFile
from weathermcp.family import ServiceError, ToolError
from weathermcp.family.upstream import run_all

AT_ONCE = 10
REMEMBERED = 2000


def with_names(files: list[StoreFile]) -> list[StoreFile]:
    """A name that cannot be had is left out."""
    return run_all(_with_name, files, at_once=AT_ONCE)


def name_of(file_id: str) -> str | None:
    with suppress(ToolError, ServiceError):
        return _fetch_name(file_id)
    return None


def _with_name(file: StoreFile) -> StoreFile:
    name = name_of(file.id)
    return file if name is None else file.model_copy(update={"filename": name})


@lru_cache(REMEMBERED)
def _fetch_name(file_id: str) -> str:
    """A file cannot be renamed."""
    return api.get_upload(file_id).filename
