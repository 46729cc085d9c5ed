"""Keeps all processes together inside a service's quota, and each key inside its share of it."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

from weathermcp.storage import counters, leases
from weathermcp.storage.connections import UNAVAILABLE
from weathermcp.storage.counters import Period, Window
from weathermcp.upstream import shares, spending
from weathermcp.upstream.errors import Busy, ShareSpent, Throttled
from weathermcp.upstream.services import Quota, quotas

PAUSABLE: tuple[Period, ...] = ("minute", "hour", "day")


@dataclass(frozen=True)
class Priority:
    share: float  # The part of each limit that may be used up when this call is done.
    yields: bool = False  # Whether it waits until the service would run it at once.
    of_a_keys_share: float = 1.0  # Like `share`, for the half of a limit that one key may have.
    patience: float = math.inf  # The seconds that it waits behind a slow call.


LIVE = Priority(share=1.0)
URGENT = Priority(share=1.0, patience=1.5)  # For what a caller should not wait long for.
COSTLY = Priority(share=0.8)
OPTIONAL = Priority(share=0.5, of_a_keys_share=0.5)  # For what an answer can do without.
BACKGROUND = Priority(share=0.5, yields=True)


def spend(
    quota: Quota, weight: float, priority: Priority, *, only_the_share: bool = False
) -> list[Window]:
    """Charge the quota and the claimant's share, or raise Busy. Returns what `refund` needs.

    A call that will join others in a batch charges only the share, and the batch the quota.
    """
    now, claimant = time.time(), shares.claimant.get()
    whole, pauses = _windows(quota, now), _pauses(quota, now)
    own = _share_windows(quota, claimant.name, now) if claimant else {}
    if only_the_share and not own:
        _note_cost(weight)
        return []
    charged = [*own.values(), *([] if only_the_share else whole.values())]
    # Spent first and refunded if need be: in a transaction, callers would queue for these rows.
    read = dict.fromkeys([*whole.values(), *pauses.values()], 0.0)
    totals = spending.add(read | dict.fromkeys(charged, weight))
    _note_cost(weight)
    cost = weight * spending.caution()

    def over(windows: dict[Period, Window], share: float, unpaid: float = 0) -> list[Period]:
        limits = {period: quota.limits[period] * share for period in windows}
        return [each for each in windows if 0 < limits[each] < totals[windows[each]] + unpaid]

    def refusal(kind: type[Busy], reason: str, periods: list[Period]) -> Busy:
        period = max(periods, key=lambda each: counters.seconds_left(each, now))
        return kind(reason.format(period), retry=True, wait=counters.seconds_left(period, now))

    refusals = []
    if paused := [period for period, pause in pauses.items() if totals[pause]]:
        refusals.append(refusal(_kind_of(paused), "its quota for this {} is used up", paused))
    if spent := over(whole, priority.share, cost if only_the_share else 0):
        kind = _kind_of(spent) if priority.share == 1 else Busy  # Room is left for other calls.
        refusals.append(refusal(kind, "our budget of calls for this {} is spent", spent))
    # Without the database, one costly call can exceed a whole share. It may, while any is left.
    share = shares.SHARE * priority.of_a_keys_share
    spent = [
        period
        for period in over(own, share)
        if not totals[own[period]] - cost < quota.limits[period] * share < cost
    ]
    if claimant and spent and claimant.others_are_active():
        reason = "this key has used its half of the calls for this {}, while other keys are active"
        refusals.append(refusal(ShareSpent, reason, spent))
    if refusals:
        refund(charged, weight)
        # The caller is told of the one that lasts longest, since that is when its wait ends.
        raise max(reversed(refusals), key=lambda each: each.wait or 0)
    return charged


def refund(charged: list[Window], weight: float) -> None:
    _note_cost(-weight)
    if still_open := list(filter(counters.is_open, charged)):
        spending.add(dict.fromkeys(still_open, -weight))


def pause(quota: Quota, period: Period) -> None:
    """Stop all calls until the period ends, because the service has said so."""
    with suppress(*UNAVAILABLE):
        spending.add({_pauses(quota, time.time())[period]: 1})


def used(quota: Quota) -> dict[Period, float]:
    windows = _windows(quota, time.time())
    totals = counters.read(windows.values())
    return {period: totals[window] for period, window in windows.items()}


def look_at_the_totals() -> None:
    now = time.time()
    all_windows = (kind(quota, now) for quota in quotas() for kind in (_windows, _pauses))
    spending.look_at(window for windows in all_windows for window in windows.values())


def _kind_of(used_up: list[Period]) -> type[Busy]:
    """A minute's limit is soon over, so health does not show it."""
    return Busy if set(used_up) <= {"second", "minute"} else Throttled


def _note_cost(weight: float) -> None:
    if claimant := shares.claimant.get():
        claimant.note_cost(weight)


def _windows(quota: Quota, now: float) -> dict[Period, Window]:
    subject = leases.in_this_mode(f"quota:{quota.name}")
    return {period: counters.window(subject, period, now) for period in quota.limits}


def _share_windows(quota: Quota, claimant: str, now: float) -> dict[Period, Window]:
    subject = leases.in_this_mode(f"share:{quota.name}:{claimant}")
    limited = (period for period, limit in quota.limits.items() if limit)
    return {period: counters.window(subject, period, now) for period in limited}


def _pauses(quota: Quota, now: float) -> dict[Period, Window]:
    subject = leases.in_this_mode(f"pause:{quota.name}")
    return {period: counters.window(subject, period, now) for period in PAUSABLE}
