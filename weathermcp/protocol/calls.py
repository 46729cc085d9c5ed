"""The caller of a request, and the notes that a tool leaves for the request's history record."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, get_type_hints

CacheResult = Literal["hit", "miss", "stale"]
_BEST_FIRST = (None, "hit", "miss", "stale")


@dataclass(frozen=True, slots=True)
class Caller:
    """Whoever a request is served for, by key, OAuth token or stdio. A limit of 0 is no limit."""

    name: str
    scopes: frozenset[str]
    key_id: int | None = None
    per_minute: int = 0
    per_day: int = 0
    team: str = ""
    person_id: int | None = None  # The user who consented, if the caller is an OAuth connection.
    # The scopes that this user could add to the connection by consenting again.
    could_be_granted: frozenset[str] = frozenset()
    tools: frozenset[str] = frozenset()  # The tool list. Empty means all that the scopes allow.
    # A caller whose saved rows, such as preferences, apply in place of this one's own.
    on_behalf_of: "Caller | None" = None

    def lists(self, tool_name: str) -> bool:
        """Whether the tool list lets this tool through. The tool needs its scope as well."""
        return not self.tools or tool_name in self.tools


@dataclass(slots=True)
class Call:
    """One request being served. A tool or resource gets it by having a parameter of this type."""

    caller: Caller
    meta: Mapping[str, Any] = field(default_factory=dict)  # The request's `_meta`, unchecked.
    places: dict[str, str] = field(default_factory=dict)  # The label of each place, by its id.
    cache: CacheResult | None = None
    changed_something: bool = False
    # The other places that the caller could have meant, by the label of the chosen place.
    rivals: dict[str, Sequence[str]] = field(default_factory=dict)
    # The id and label of the place that was suggested instead, by each name that was not found.
    missed: dict[str, tuple[str, str]] = field(default_factory=dict)
    answer: str = ""
    provider: str = ""  # The provider that the answer credits.
    fetched_at: float | None = None  # When the data was fetched, in Unix time.
    used_a_fallback: bool = False
    providers: set[str] = field(default_factory=set)  # Every provider whose data was used.
    # What a family works out once for a call, under a key of its own. It is not recorded.
    state: dict[object, Any] = field(default_factory=dict)

    def note_place(self, place_id: str, label: str, rivals: Sequence[str] = ()) -> None:
        """Add a place to the record. `rivals` are other places that the caller could have meant."""
        self.places[place_id] = label
        if rivals:
            self.rivals[label] = rivals

    def note_missed(self, name: str, suggestion_id: str = "", suggestion: str = "") -> None:
        """Note a place that the caller named, and that a working search did not find."""
        self.missed[name] = (suggestion_id, suggestion)

    def note_cache(self, result: CacheResult) -> None:
        """Note a cache lookup. A call that makes several is recorded with the worst result."""
        self.cache = max(self.cache, result, key=_BEST_FIRST.index)


def call_parameters(function: Callable[..., object]) -> tuple[str, ...]:
    """The names of the function's parameters that ask for the Call."""
    with suppress(NameError):  # A resource's other hints need not be importable.
        return tuple(name for name, hint in get_type_hints(function).items() if hint is Call)
    return ()
