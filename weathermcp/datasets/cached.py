"""`CachedDataset`: the cache for a family whose data is a pydantic model, found by a text."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel

from weathermcp.datasets import cache
from weathermcp.datasets.declarations import Dataset, Source
from weathermcp.datasets.labels import DataSource
from weathermcp.protocol.calls import Call
from weathermcp.protocol.registry import register
from weathermcp.storage.models import UNSTORABLE

M = TypeVar("M", bound=BaseModel)

# As `StoredData` holds them.
MAX_NAME = 40
MAX_ID = 100

CACHED_DATASETS: dict[str, Dataset[Any, Any]] = {}


class DataKey(str):
    """Which piece of a dataset is meant. A source finds it in `wanted.subject`."""

    @property
    def id(self) -> str:
        if len(self) <= MAX_ID and self == self.label:
            return str(self)
        return hashlib.sha256(self.encode(errors="surrogatepass")).hexdigest()

    @property
    def label(self) -> str:
        return UNSTORABLE.sub("", self)[:MAX_ID]


class Fetched(NamedTuple, Generic[M]):
    data: M
    source: DataSource


@dataclass(frozen=True, eq=False)
class _AsJson(Dataset[DataKey, M]):
    model: type[M]

    def encode(self, data: M) -> bytes:
        return data.model_dump_json().encode()

    def decode(self, encoded: bytes) -> M:
        return self.model.model_validate_json(encoded)


class CachedDataset(Generic[M]):
    """Data from the first of `sources` that answers, shared by all processes.

    It is served as it is for `fresh_seconds`. After that it is fetched again, and if no source
    answers it is served as stale, up to the age of `usable_seconds`. `name`, of at most 40
    characters, is stored with it. `title` begins a sentence, as in "The tide table".
    """

    def __init__(
        self,
        name: str,
        title: str,
        model: type[M],
        sources: Sequence[Source[DataKey, M]],
        *,
        fresh_seconds: float,
        usable_seconds: float,
    ) -> None:
        if max(len(name), *(len(source.provider) for source in sources)) > MAX_NAME:
            raise ImproperlyConfigured(
                f"{name}: its name, and each source's, may have {MAX_NAME} characters."
            )
        self._dataset = _AsJson(
            name, title, sources, lambda: fresh_seconds, lambda: usable_seconds, model
        )
        register(CACHED_DATASETS, name, self._dataset)

    def get(self, key: str, call: Call) -> Fetched[M]:
        """Raises Unavailable, with words for the caller, when there is nothing to serve."""
        return _fetched(cache.get(self._dataset, DataKey(key), call))

    def kept(self, key: str) -> Fetched[M] | None:
        """What is stored, even if it is stale. No source is asked."""
        served = cache.kept(self._dataset, DataKey(key))
        return _fetched(served) if served else None

    def refresh(self, key: str, *, older_than: float | None = None) -> Fetched[M]:
        """For a job: fetch it, within half the budget. Raises UpstreamError.

        Nothing is fetched while the copy is fresh or, if given, younger than that many seconds.
        """
        seconds = self._dataset.fresh_seconds() if older_than is None else older_than
        return _fetched(cache.refresh(self._dataset, DataKey(key), seconds))


def _fetched(served: cache.Served[M]) -> Fetched[M]:
    return Fetched(served.data, DataSource.of(served))
