"""Sends a request to a service, with retries, within its quota and the current deadline."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import TypeVar

from django.conf import settings

from weathermcp.core.deadline import WORK_SECONDS, Deadline, seconds_left
from weathermcp.protocol.errors import ToolError
from weathermcp.storage import threads
from weathermcp.storage.connections import release
from weathermcp.upstream import budget, service_status, transport
from weathermcp.upstream.errors import (
    Busy,
    NotInPlan,
    Outage,
    QuotaSpent,
    Rejected,
    Throttled,
    Unreachable,
    Unresponsive,
    UpstreamError,
)
from weathermcp.upstream.messages import USER_AGENT, Reply, Request
from weathermcp.upstream.queueing import Slot
from weathermcp.upstream.services import Service

T = TypeVar("T")

MAX_ATTEMPTS = 8
ATTEMPTS_ON_OUTAGE = 3
REDIRECTS = (301, 302, 303, 307, 308)
SHORTEST_ATTEMPT_SECONDS = 0.25
SHORTEST_FAIR_TIMEOUT = 2.0  # A timeout shorter than this does not count against the service.

_is_probe = ContextVar("is_probe", default=False)


def call_service(
    service: Service,
    request: Request,
    read: Callable[[Reply], T],
    *,
    seconds: float = WORK_SECONDS,
    weight: float = 1.0,
    priority: budget.Priority = budget.LIVE,
) -> T:
    """Return what `read` makes of the reply, or raise UpstreamError.

    `read` sees every status. It raises an UpstreamError or a ToolError for those that it knows, and
    need not catch errors from a malformed body. A POST that may have been acted on is not
    sent again, unless the request says that it is repeatable.
    """
    deadline = time.monotonic() + min(seconds, seconds_left())
    if service.has_breaker and not _is_probe.get():
        service_status.check_breaker(service)
    if settings.OPERATOR_CONTACT:
        agent = f"{USER_AGENT} ({settings.OPERATOR_CONTACT})"
        request = replace(request, headers={"User-Agent": agent, **request.headers})
    outages, waited_for_a_limit = 0, False

    def should_retry(error: UpstreamError) -> bool:
        nonlocal outages
        if not error.retry:
            return False
        is_once_only = request.method == "POST" and not request.is_repeatable
        if is_once_only and not isinstance(error, Unreachable | Busy):
            return False
        outages += isinstance(error, Outage)
        is_in_time = time.monotonic() + (error.wait or 0) + 1 < deadline
        return is_in_time and outages < ATTEMPTS_ON_OUTAGE

    started = time.monotonic()
    try:
        with (
            budget.waiting_slot_if_needed(),
            Deadline.current().waiting_for_upstream(),
            service_status.storing_refusals(service),
        ):
            # A retry library would keep the errors in reference cycles. Their tracebacks hold the
            # request, so an uploaded document would stay in memory until the next collection.
            for attempt in range(1, MAX_ATTEMPTS + 1):
                try:
                    return _attempt(service, request, read, deadline, seconds, weight, priority)
                except UpstreamError as error:
                    if isinstance(error, Unresponsive) and waited_for_a_limit:
                        raise Busy("a limit on our calls left it too little time") from None
                    waited_for_a_limit |= isinstance(error, Busy)
                    if attempt == MAX_ATTEMPTS or not should_retry(error):
                        raise
                    backoff = 0.05 * 2**attempt + random.uniform(0, 0.1)  # noqa: S311
                    threads.sleep(error.wait or min(backoff, 0.7))
    except Outage as outage:
        if isinstance(outage, QuotaSpent) and (quota := service.quota()):
            budget.pause(quota, outage.period)
        service_status.observe(service, outage, time.monotonic() - started)
        raise
    raise AssertionError("the last attempt returns or raises")


def ensure_success(reply: Reply) -> None:
    """Raise the usual error for a failing status. A `read` calls this after its special cases."""
    if 200 <= reply.status < 300:
        return
    wait = retry_after(reply)
    if reply.status == 429:
        raise Throttled("it is limiting our rate", retry=True, wait=wait)
    if reply.status in (401, 403):
        raise Outage("it refused our credentials")
    if reply.status in REDIRECTS:
        raise Outage(f"it answered with status {reply.status}, a redirect that is unsafe to follow")
    is_transient = reply.status >= 500 or reply.status in (408, 409)
    raise Outage(f"it answered with status {reply.status}", retry=is_transient, wait=wait)


def retry_after(reply: Reply) -> float | None:
    """Return the seconds to wait, from either form of the Retry-After header."""
    text = reply.headers.get("retry-after", "")
    try:
        if text.replace(".", "", 1).isdecimal():
            return float(text)
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


@contextmanager
def probing() -> Iterator[None]:
    """Let the block's calls pass an open breaker, so that a health check can see a recovery."""
    token = _is_probe.set(True)
    try:
        yield
    finally:
        _is_probe.reset(token)


def _attempt(
    service: Service,
    request: Request,
    read: Callable[[Reply], T],
    deadline: float,
    timeout: float,
    weight: float,
    priority: budget.Priority,
) -> T:
    """Make one attempt. The service may take `timeout` seconds, unless `deadline` comes sooner."""
    if deadline - time.monotonic() < SHORTEST_ATTEMPT_SECONDS:
        raise Busy("no time was left to ask it")
    quota = service.quota()
    slot = Slot(service, quota, priority, deadline) if quota and quota.in_flight else None
    with slot or nullcontext():
        charged = budget.spend(quota, weight, priority) if quota else []
        started = time.monotonic()
        given = timeout if slot else deadline - started
        try:
            if slot:
                reply = slot.send(request, given)
            else:
                release()
                reply = transport.send(service.base_url, request, given)
        except Unresponsive as error:
            if given < SHORTEST_FAIR_TIMEOUT:
                raise UpstreamError(str(error)) from None
            raise
        seconds = time.monotonic() - started
    try:
        value = read(reply)
    except ToolError:
        service_status.observe(service, None, seconds)
        raise
    except (Rejected, NotInPlan):
        if quota:
            budget.refund(charged, weight - 1)  # A rejected request costs only one call.
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
        raise Outage("its reply could not be read") from None
    service_status.observe(service, None, seconds)
    return value
