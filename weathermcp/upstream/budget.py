"""Keeps all processes together within each service's quota, and each tenant within its share.

A tenant is whoever a call is made for: an API key, or a person with all their connections. While
other tenants are active, one tenant gets at most half of anything that they share: a quota, the
calls in flight to a service, or the slots for calls that wait.

During an outage of the database, a process cannot see what the others spend. It goes on from the
last totals that it saw and counts each of its own calls four times, so it uses at most a quarter
of what was left.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

from weathermcp.core import process_state
from weathermcp.core.deadline import WORK_SECONDS
from weathermcp.core.limiter import Limiter
from weathermcp.storage import availability, counters, leases
from weathermcp.storage.connections import UNAVAILABLE
from weathermcp.storage.counters import Period, Window
from weathermcp.upstream.errors import BudgetSpent, Busy, OverBudget, ShareSpent, Throttled
from weathermcp.upstream.services import Quota, quotas

TENANT_SHARE = 0.5
OUTAGE_FACTOR = 4
# Well below the web server's thread count, so that cache hits are served whatever the upstreams do.
MAX_WAITING = 320
PAUSABLE: tuple[Period, ...] = ("minute", "hour", "day")


@dataclass(frozen=True)
class Priority:
    """How much of a quota a call may use, and how it queues for a service that is busy."""

    share: float  # The call is refused if it would take the total above this part of a limit.
    yields: bool = False  # The call waits until the service could start on it at once.
    tenant_share: float = 1.0  # The same as `share`, but of the tenant's half of a limit.
    queue_timeout: float = math.inf  # How many seconds the call waits behind a slow one.


LIVE = Priority(share=1.0)
URGENT = Priority(share=1.0, queue_timeout=1.5)  # For what a caller should not wait long for.
COSTLY = Priority(share=0.8)
OPTIONAL = Priority(share=0.5, tenant_share=0.5)  # For what an answer can do without.
BACKGROUND = Priority(share=0.5, yields=True)
# For a job inside `as_a_tenant`. It gets a quarter of a quota, however much callers have used.
RESERVED = Priority(share=1.0, yields=True, tenant_share=0.5)


class Tenant(NamedTuple):
    name: str
    others_are_active: Callable[[], bool]  # It may read the database.
    on_wait: Callable[[], None] = lambda: None  # Called when the call begins to wait.
    on_cost: Callable[[float], None] = lambda weight: None  # A refund is a negative cost.


current_tenant: ContextVar[Tenant | None] = ContextVar("tenant", default=None)

waiting_calls = Limiter(MAX_WAITING, per_key=int(MAX_WAITING * TENANT_SHARE))
_has_waiting_slot = ContextVar("has_waiting_slot", default=False)

_Totals = dict[str, tuple[Window, float]]  # Each counter's latest window and total, by its name.
_last_seen: _Totals = {}  # As the database last gave them.
_pending: _Totals = {}  # Spent during an outage, and not yet added in the database.
_lock = threading.Lock()
process_state.on_reset(_last_seen.clear)
process_state.on_reset(_pending.clear)


@contextmanager
def on_behalf_of(tenant: Tenant | None) -> Iterator[None]:
    """Charge the block's upstream calls to this tenant. With None, only the quota is charged."""
    token = current_tenant.set(tenant)
    try:
        yield
    finally:
        current_tenant.reset(token)


@contextmanager
def as_a_tenant(name: str) -> Iterator[list[float]]:
    """Hold a job to one tenant's share, even with no other tenant. The list gets each cost."""
    costs: list[float] = []
    with on_behalf_of(Tenant(name, lambda: True, on_cost=costs.append)):
        yield costs


@contextmanager
def waiting_slot() -> Iterator[None]:
    """Hold one of this process's slots for calls that wait for an upstream, or raise Busy."""
    tenant = current_tenant.get() or Tenant("", lambda: False)
    tenant.on_wait()
    share = int(MAX_WAITING * TENANT_SHARE)
    # Asking may read the database, so a tenant that is far below its share does not ask. The margin
    # is wide because many of its calls may pass this line at once.
    has_company = waiting_calls.held_by(tenant.name) >= share / 2 and tenant.others_are_active()
    if not waiting_calls.acquire(tenant.name, may_borrow=not has_company):
        if has_company and waiting_calls.held_by(tenant.name) >= share:
            problem = f"this key has {share} calls waiting for upstreams, which is its share"
            raise ShareSpent(problem, wait=WORK_SECONDS)
        raise OverBudget("too many callers are waiting for upstreams", wait=WORK_SECONDS)
    token = _has_waiting_slot.set(True)
    try:
        yield
    finally:
        _has_waiting_slot.reset(token)
        waiting_calls.release(tenant.name)


def waiting_slot_if_needed() -> AbstractContextManager[None]:
    """Take a waiting slot, unless the call already has one or is background work."""
    return waiting_slot() if current_tenant.get() and not _has_waiting_slot.get() else nullcontext()


def spend(
    quota: Quota, weight: float, priority: Priority, *, share_only: bool = False
) -> list[Window]:
    """Charge the quota and the tenant's share, or raise Busy. Returns what `refund` needs.

    A call that will join a batch passes `share_only`, because the batch is charged to the quota.
    """
    now, tenant = time.time(), current_tenant.get()
    whole, pauses = _windows(quota, now), _pauses(quota, now)
    own = _share_windows(quota, tenant.name, now) if tenant else {}
    if share_only and not own:
        _report_cost(weight)
        return []
    charged = [*own.values(), *([] if share_only else whole.values())]
    # Charge first, and refund if that went over. Checking first would need a transaction, in which
    # callers would queue for these rows. Adding 0 reads a counter in the same statement.
    read = dict.fromkeys([*whole.values(), *pauses.values()], 0.0)
    totals = _add(read | dict.fromkeys(charged, weight))
    _report_cost(weight)
    cost = weight * outage_factor()

    def over(windows: dict[Period, Window], share: float, unpaid: float = 0) -> list[Period]:
        limits = {period: quota.limits[period] * share for period in windows}
        return [each for each in windows if 0 < limits[each] < totals[windows[each]] + unpaid]

    def refusal(kind: type[Busy], reason: str, periods: list[Period]) -> Busy:
        period = max(periods, key=lambda each: counters.seconds_left(each, now))
        return kind(reason.format(period), retry=True, wait=counters.seconds_left(period, now))

    refusals = []
    if paused := [period for period, pause in pauses.items() if totals[pause]]:
        kind = Busy if _end_soon(paused) else Throttled
        refusals.append(refusal(kind, "its quota for this {} is used up", paused))
    if spent := over(whole, priority.share, cost if share_only else 0):
        # If only this priority's part is spent, other calls still work, so health is not told.
        kind = OverBudget if _end_soon(spent) or priority.share < 1 else BudgetSpent
        refusals.append(refusal(kind, "our budget of calls for this {} is spent", spent))
    # In an outage, one costly call can count for more than a whole share. Allow such a call if the
    # tenant has any share left, or it could never be made.
    share = TENANT_SHARE * priority.tenant_share
    spent = [
        period
        for period in over(own, share)
        if not totals[own[period]] - cost < quota.limits[period] * share < cost
    ]
    if tenant and spent and tenant.others_are_active():
        reason = "this key has used its half of the calls for this {}, while other keys are active"
        refusals.append(refusal(ShareSpent, reason, spent))
    if refusals:
        refund(charged, weight)
        # Raise the refusal that lasts longest, since the caller cannot succeed before it ends.
        raise max(reversed(refusals), key=lambda each: each.wait or 0)
    return charged


def refund(charged: list[Window], weight: float) -> None:
    _report_cost(-weight)
    if still_open := list(filter(counters.is_open, charged)):
        _add(dict.fromkeys(still_open, -weight))


def pause(quota: Quota, period: Period) -> None:
    """Stop all calls until the period ends, because the service has said so."""
    with suppress(*UNAVAILABLE):
        _add({_pauses(quota, time.time())[period]: 1})


def used(quota: Quota) -> dict[Period, float]:
    windows = _windows(quota, time.time())
    totals = counters.read(windows.values())
    return {period: totals[window] for period, window in windows.items()}


def outage_factor() -> int:
    """Return by how much this process must scale down its use of anything shared."""
    return 1 if availability.is_up() else OUTAGE_FACTOR


def refresh_totals() -> None:
    """Read every quota's totals, so that even an idle process has recent ones in an outage."""
    now = time.time()
    all_windows = (kind(quota, now) for quota in quotas() for kind in (_windows, _pauses))
    _remember(counters.read(window for windows in all_windows for window in windows.values()))


def flush_pending() -> None:
    """Add what was spent during an outage to the shared counters whose windows are still open."""
    with _lock:
        pending = dict(_pending.values())
    if not pending:
        return
    _add_shared({window: amount for window, amount in pending.items() if counters.is_open(window)})
    with _lock:
        for window, amount in pending.items():
            if _pending[window.name] == (window, amount):
                del _pending[window.name]


def _end_soon(used_up: list[Period]) -> bool:
    """Return whether the limits are only a second's or a minute's, which health does not show."""
    return set(used_up) <= {"second", "minute"}


def _report_cost(weight: float) -> None:
    if tenant := current_tenant.get():
        tenant.on_cost(weight)


def _windows(quota: Quota, now: float) -> dict[Period, Window]:
    subject = leases.in_this_mode(f"quota:{quota.name}")
    return {period: counters.window(subject, period, now) for period in quota.limits}


def _share_windows(quota: Quota, tenant: str, now: float) -> dict[Period, Window]:
    subject = leases.in_this_mode(f"share:{quota.name}:{tenant}")
    limited = (period for period, limit in quota.limits.items() if limit)
    return {period: counters.window(subject, period, now) for period in limited}


def _pauses(quota: Quota, now: float) -> dict[Period, Window]:
    subject = leases.in_this_mode(f"pause:{quota.name}")
    return {period: counters.window(subject, period, now) for period in PAUSABLE}


def _add(amounts: Mapping[Window, float]) -> dict[Window, float]:
    """Add to the quota counters, and return their new totals."""
    return availability.with_db_fallback(
        lambda: _add_shared(amounts), fallback=lambda: _add_locally(amounts)
    )


def _remember(totals: Mapping[Window, float]) -> None:
    _last_seen.update({window.name: (window, total) for window, total in totals.items()})


def _add_shared(amounts: Mapping[Window, float]) -> dict[Window, float]:
    totals = counters.add(amounts)
    _remember(totals)
    return totals


def _add_locally(amounts: Mapping[Window, float]) -> dict[Window, float]:
    with _lock:
        for window, amount in amounts.items():
            _pending[window.name] = (window, _total(_pending, window) + amount)
        return {
            each: _total(_last_seen, each) + OUTAGE_FACTOR * _total(_pending, each)
            for each in amounts
        }


def _total(totals: _Totals, window: Window) -> float:
    latest, total = totals.get(window.name, (window, 0.0))
    return total if latest == window else 0.0
