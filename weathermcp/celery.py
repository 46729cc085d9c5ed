"""The Celery app. An app adds a job by putting a `@periodic` function in its `tasks` module."""

import os
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any

import structlog
from celery import Celery, signals
from celery.exceptions import SecurityWarning
from django.db import OperationalError
from kombu.transport import TRANSPORT_ALIASES

from weathermcp.core import waking
from weathermcp.core.logs import new_request_id
from weathermcp.storage import connections, threads

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "weathermcp.settings")

TRANSPORT_ALIASES["folder"] = "weathermcp.runtime.broker:Transport"

app = Celery("weathermcp")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()

# Celery warns of root because a message could hold a pickle. It takes only JSON.
warnings.filterwarnings("ignore", category=SecurityWarning)

log = structlog.get_logger()

Job = Callable[[], None]


def periodic(seconds: float) -> Callable[[Job], Job]:
    def register(job: Job) -> Job:
        name = f"{job.__module__}.{job.__name__}"

        @wraps(job)
        def run() -> None:
            while waking.is_settling():  # Every task is due then, but the network may not be back.
                threads.sleep(1)
            with (
                structlog.contextvars.bound_contextvars(request_id=new_request_id(), task=name),
                connections.use_partition(connections.TASKS),
            ):
                try:
                    job()
                except OperationalError:
                    log.warning("task skipped: the database is unavailable")

        app.task(name=name)(run)
        app.conf.beat_schedule[name] = {
            "task": name,
            "schedule": seconds,
            # A worker that comes back skips the ticks that it missed. By the header, the default
            # broker keeps only the latest.
            "options": {"expires": max(seconds, 10), "headers": {"periodic": name}},
        }
        return job

    return register


@signals.beat_init.connect
def send_first_ticks(sender: Any, **kwargs: Any) -> None:
    """Beat would wait a whole interval first, leaving health unknown and the cache cold."""
    for entry in sender.scheduler.schedule.values():
        sender.scheduler.apply_entry(entry)


@signals.setup_logging.connect
def keep_django_logging(**kwargs: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
