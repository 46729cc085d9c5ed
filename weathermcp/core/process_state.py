"""The register of what a process remembers between requests, so that tests can reset it all.

A module that keeps such state in a global says how to reset it, next to the global:

    _usage: dict[str, int] = {}
    process_state.on_reset(_usage.clear)

`on_reset` also works as a decorator. A `storage.memory.MemoryTier` needs no registration.
"""

from collections.abc import Callable

_resetters: list[Callable[[], None]] = []


def on_reset(resetter: Callable[[], None]) -> Callable[[], None]:
    _resetters.append(resetter)
    return resetter


def reset() -> None:
    """Forget all registered state, as a restart of the process would."""
    for resetter in _resetters:
        resetter()
