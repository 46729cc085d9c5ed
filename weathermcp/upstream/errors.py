"""Every message here is a plain reason that is safe to show: no URL and no upstream text."""

from weathermcp.storage.counters import Span


class UpstreamError(Exception):
    """`retry` says whether another attempt could work, and `wait` how soon, if that is known."""

    def __init__(self, reason: str, *, retry: bool = False, wait: float | None = None) -> None:
        super().__init__(reason)
        self.retry = retry
        self.wait = wait


class Outage(UpstreamError):
    """The service is broken, for us at least. Counts against its breaker and its health."""


class Unreachable(Outage):
    """No connection was made, so the service cannot have acted on the request."""


class Unresponsive(Outage):
    """A whole timeout passed with no complete reply."""


class QuotaSpent(Outage):
    """The service wants no calls from any of our processes until this minute, hour or day ends."""

    def __init__(self, period: Span) -> None:
        super().__init__(f"its quota for the {period} is used up")
        self.period = period


class Busy(UpstreamError):
    """A limit, theirs or ours, turned the request away unserved. Says nothing about health."""


class BreakerOpen(Busy):
    """The service has been failing, so it was not asked."""
