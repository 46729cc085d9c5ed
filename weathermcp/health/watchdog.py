"""Reports the two failures that the worker cannot: its own, and the database's."""

import threading
import time
from contextlib import suppress

from django.conf import settings
from django.utils import timezone

from weathermcp.health import checks, incidents, recording
from weathermcp.storage import connections, leases, threads


def watch(stopping: threading.Event) -> None:
    interval = settings.HEALTH_INTERVAL_SECONDS
    worker_is_due = time.monotonic() + checks.heartbeat_patience()
    is_announced = False
    while not threads.wait_for(stopping, interval):
        with suppress(*connections.UNAVAILABLE), connections.in_lane(connections.BOOKKEEPING):
            database = checks.database()
            if database.is_failing:
                is_announced = is_announced or recording.announce(database, timezone.now())
                incidents.spool_outage(is_announced=is_announced)
                # The worker cannot report without a database, so give it time afterwards.
                worker_is_due = time.monotonic() + checks.heartbeat_patience()
            elif is_announced:
                is_announced = False
                incidents.store_past_outages()
                recording.record(database)  # It announces the end, unless the worker has.
            elif time.monotonic() > worker_is_due:
                background = checks.background()
                # The lease is left to expire, so that one node counts each interval.
                if background.is_failing and leases.take("watchdog", interval * 0.9):
                    recording.record(background)
