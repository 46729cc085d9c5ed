"""Telling an owner of something later: through their channels, and as an MCP event."""

from weathermcp.health.checks import is_worker_running, watchdog_job
from weathermcp.history.recording import record_background_work
from weathermcp.notifications.access import lost_access
from weathermcp.notifications.models import Notice
from weathermcp.notifications.outbox import audience, notices_of, publish
from weathermcp.protocol.events import event

__all__ = [
    "Notice",
    "audience",
    "event",
    "is_worker_running",
    "lost_access",
    "notices_of",
    "publish",
    "record_background_work",
    "watchdog_job",
]
