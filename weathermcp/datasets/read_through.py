"""The read-through cache: look in memory, then in the database, then make one shared fetch."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

from weathermcp.storage.memory import MemoryTier
from weathermcp.upstream import queueing

V = TypeVar("V")


class ReadThrough(ABC, Generic[V]):
    """One caller's search for one cached value. A subclass says how it is read and fetched.

    `Dataset` does this for the shared table. Subclass it only to cache in a table of your own.
    """

    def __init__(self, memory: MemoryTier[Any, Any], key: Hashable) -> None:
        self.memory, self.key = memory, key
        remembered = memory.get(key)
        # The last copy that was found, fresh or not.
        self.latest: V | None = None if remembered is None else self.from_memory(remembered)

    @abstractmethod
    def lease_name(self) -> str:
        """Simultaneous misses with the same name share one fetch, across all processes."""

    @abstractmethod
    def is_fresh(self, value: V) -> bool: ...

    @abstractmethod
    def read(self) -> V | None:
        """Read the value from the database."""

    @abstractmethod
    def fetch(self) -> V:
        """Get the value from its source, and write it to the database."""

    def to_memory(self, value: V) -> Any:
        """The form in which memory holds the value, or None to keep it out of memory."""
        return value

    def from_memory(self, remembered: Any) -> V:
        value: V = remembered
        return value

    def get(self) -> V:
        """A fresh value, from the first place that has one. Raises UpstreamError."""
        return self.peek() or self.load() or self.fetch_once()

    def peek(self) -> V | None:
        """The latest copy if it is fresh. This never waits."""
        latest = self.latest
        return latest if latest is not None and self.is_fresh(latest) else None

    def load(self) -> V | None:
        """Read the database's copy into memory, and return it if it is fresh."""

        def read_for_memory() -> Any:
            self.latest = self.read()
            return None if self.latest is None else self.to_memory(self.latest)

        self.memory.load(self.key, read_for_memory)
        return self.peek()

    def fetch_once(self) -> V:
        """Fetch the value, or wait for the thread or process that is already fetching it."""
        return queueing.single_flight(
            self.lease_name(), stored=self.load, fetch=lambda: self.remember(self.fetch())
        )

    def remember(self, value: V) -> V:
        self.memory.load(self.key, lambda: self.to_memory(value))
        return value
