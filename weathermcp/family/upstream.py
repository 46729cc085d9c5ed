"""Calls to other services, with the deadline, retries, a breaker, a budget and a health check."""

from weathermcp.core.deadline import WORK_SECONDS, Deadline, seconds_left
from weathermcp.health.checks import health_check
from weathermcp.storage.counters import Period
from weathermcp.storage.threads import run_all, sleep
from weathermcp.upstream.budget import BACKGROUND, COSTLY, LIVE, RESERVED, Priority, as_a_tenant
from weathermcp.upstream.client import call_service, ensure_success
from weathermcp.upstream.errors import (
    Busy,
    NotInPlan,
    Outage,
    QuotaSpent,
    Rejected,
    ShareSpent,
    Throttled,
    Unreachable,
    UpstreamError,
    when_to_try_again,
)
from weathermcp.upstream.queueing import one_at_a_time
from weathermcp.upstream.service_status import failing_parts, note_part
from weathermcp.upstream.services import Quota, Service, declare
from weathermcp.upstream.transport import Reply, Request

__all__ = [
    "BACKGROUND",
    "COSTLY",
    "LIVE",
    "RESERVED",
    "WORK_SECONDS",
    "Busy",
    "Deadline",
    "NotInPlan",
    "Outage",
    "Period",
    "Priority",
    "Quota",
    "QuotaSpent",
    "Rejected",
    "Reply",
    "Request",
    "Service",
    "ShareSpent",
    "Throttled",
    "Unreachable",
    "UpstreamError",
    "as_a_tenant",
    "call_service",
    "declare",
    "ensure_success",
    "failing_parts",
    "health_check",
    "note_part",
    "one_at_a_time",
    "run_all",
    "seconds_left",
    "sleep",
    "when_to_try_again",
]
