"""The ways in which a call to a service can fail.

Each message is a plain reason that is safe to show: it holds no URL and no text from the service.
"""

import math
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from weathermcp.storage.counters import Period

NO_ANSWER = "it did not answer in time"
NOT_IN_PLAN = "this server's plan does not include that service"


class UpstreamError(Exception):
    """`retry` says whether another attempt could work, and `wait` how soon, if that is known."""

    is_tenant_specific = False  # True if the call might have worked for another tenant.

    def __init__(self, reason: str, *, retry: bool = False, wait: float | None = None) -> None:
        super().__init__(reason)
        self.retry = retry
        self.wait = wait
        self.ends_at = None if wait is None else time.time() + wait


class Outage(UpstreamError):
    """The service is broken, for us at least. This counts against its breaker and its health."""


class Unreachable(Outage):
    """No connection was made, so the service cannot have acted on the request."""


class TlsFailure(Unreachable):
    """The handshake failed, or the certificate is not to be trusted."""


class Unresponsive(Outage):
    """A whole timeout passed with no complete reply."""


class QuotaSpent(Outage):
    """The service wants no calls from any of our processes until this minute, hour or day ends."""

    def __init__(self, period: "Period") -> None:
        # Imported here, because the stdio relay loads this module without Django.
        from weathermcp.storage.counters import seconds_left

        super().__init__(
            f"its quota for the {period} is used up", wait=seconds_left(period, time.time())
        )
        self.period = period


class Rejected(UpstreamError):
    """The service works, but will not answer for something that this request names."""


class NotInPlan(UpstreamError):
    """The service works and knows our key, but is sold with another plan. Waiting does not help."""

    def __init__(self, needed: str) -> None:
        super().__init__(f"{NOT_IN_PLAN}, which needs {needed}")


class Busy(UpstreamError):
    """A limit, theirs or ours, turned the request away unserved. The service is not broken."""


class Throttled(Busy):
    """Every caller is being turned away, by the service or by our budget. Health shows that."""


class OverBudget(Busy):
    """This server's own budget or queue had no room for the call."""


class BudgetSpent(OverBudget, Throttled):
    """Our budget for the hour, day or month is spent, for every caller."""


class ShareSpent(OverBudget):
    """The tenant has used its share. Other tenants are still served."""

    is_tenant_specific = True


class BreakerOpen(Busy):
    """The service has been failing, so it was not asked."""


def when_to_try_again(ends_at: float | None) -> str:
    return f"Try again {when_it_ends(ends_at)}."


def when_it_ends(ends_at: float | None) -> str:
    if ends_at is None or ends_at - time.time() > 32 * 86_400:  # A Retry-After can say anything.
        return "in a few minutes"
    if (seconds := math.ceil(ends_at - time.time())) <= 120:
        return f"in {max(1, seconds)} s"
    minute = datetime.fromtimestamp(math.ceil(round(ends_at) / 60) * 60, UTC)
    return f"at {minute:%H:%M} UTC on {minute.day} {minute:%B}"
