"""The counters of what has been spent of the quotas.

Without the database a process cannot see what the others spend. So it goes on from the last totals
that it saw, and counts each of its own calls four times: it takes a quarter of what is left.
"""

import threading
from collections.abc import Iterable, Mapping

from weathermcp.storage import availability, counters
from weathermcp.storage.counters import Window

CAUTION = 4

_Totals = dict[str, tuple[Window, float]]  # Only each counter's latest window, by its name.

_last_seen: _Totals = {}
_owed: _Totals = {}
_lock = threading.Lock()


def add(amounts: Mapping[Window, float]) -> dict[Window, float]:
    """Return the new totals."""
    return availability.with_db_fallback(
        lambda: _add_shared(amounts), fallback=lambda: _add_here(amounts)
    )


def caution() -> int:
    return 1 if availability.is_up() else CAUTION


def settle_up() -> None:
    """Tell the other processes what was spent without the database, in windows that still run."""
    with _lock:
        owed = dict(_owed.values())
    if not owed:
        return
    _add_shared({window: amount for window, amount in owed.items() if counters.is_open(window)})
    with _lock:
        for window, amount in owed.items():
            if _owed[window.name] == (window, amount):
                del _owed[window.name]


def look_at(windows: Iterable[Window]) -> None:
    """For a process that has spent nothing lately, and may soon be without the database."""
    _note(counters.read(windows))


def _note(totals: Mapping[Window, float]) -> None:
    _last_seen.update({window.name: (window, total) for window, total in totals.items()})


def _add_shared(amounts: Mapping[Window, float]) -> dict[Window, float]:
    totals = counters.add(amounts)
    _note(totals)
    return totals


def _add_here(amounts: Mapping[Window, float]) -> dict[Window, float]:
    with _lock:
        for window, amount in amounts.items():
            _owed[window.name] = (window, _total(_owed, window) + amount)
        return {each: _total(_last_seen, each) + CAUTION * _total(_owed, each) for each in amounts}


def _total(totals: _Totals, window: Window) -> float:
    latest, total = totals.get(window.name, (window, 0.0))
    return total if latest == window else 0.0
