"""Who is calling, and what a call's record is to say."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, get_type_hints

CacheResult = Literal["hit", "miss", "stale"]
_BEST_FIRST = (None, "hit", "miss", "stale")


@dataclass(frozen=True, slots=True)
class Caller:
    """Whoever a request is served for, however they proved it. A limit of 0 is no limit."""

    name: str
    scopes: frozenset[str]
    key_id: int | None = None
    per_minute: int = 0
    per_day: int = 0
    team: str = ""
    person_id: int | None = None  # For a connection: the user who consented to it.
    could_be_granted: frozenset[str] = frozenset()  # Scopes that they could add by consenting anew.


@dataclass(slots=True)
class Call:
    """One request being served. A tool or resource gets it by having a parameter of this type."""

    caller: Caller
    places: dict[str, str] = field(default_factory=dict)  # Labels by id.
    cache: CacheResult | None = None
    changed_something: bool = False
    rivals: dict[str, Sequence[str]] = field(default_factory=dict)  # By the label of the choice.
    answer: str = ""
    provider: str = ""  # The one that the answer names.
    fetched_at: float | None = None  # Unix time.
    used_a_fallback: bool = False
    providers: set[str] = field(default_factory=set)  # All whose data went into the answer.

    def note_place(self, place_id: str, label: str, rivals: Sequence[str] = ()) -> None:
        """`rivals` are the other places that the caller could have meant."""
        self.places[place_id] = label
        if rivals:
            self.rivals[label] = rivals

    def note_cache(self, result: CacheResult) -> None:
        """A call that reads several things is recorded with its worst result."""
        self.cache = max(self.cache, result, key=_BEST_FIRST.index)


def call_parameters(function: Callable[..., object]) -> tuple[str, ...]:
    """The names of the function's parameters that ask for the Call."""
    with suppress(NameError):  # A resource's other hints need not be importable.
        return tuple(name for name, hint in get_type_hints(function).items() if hint is Call)
    return ()
