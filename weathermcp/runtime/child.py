"""How each child of the supervisor starts, whether it is a web process or the Celery process."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, ProgrammingError

from weathermcp.core import waking
from weathermcp.runtime import GRACE_SECONDS
from weathermcp.storage import connections, threads

PARENT_CHECK_SECONDS = 0.5


class CannotStart(Exception):
    """The message is for the operator, and needs no traceback."""


@contextmanager
def starting(supervisor: int) -> Iterator[None]:
    """Set Django up, and then run the block, which loads or sets up what else the process needs."""
    threads.start("orphan-watch", lambda: _stop_after(supervisor))
    try:
        # Objects made at start-up live for good, so the garbage collector can skip them.
        gc.disable()
        django.setup()
        gc.freeze()
        gc.enable()
        yield
    except ImproperlyConfigured as error:
        raise CannotStart(str(error)) from None
    except (OperationalError, ProgrammingError) as error:
        from weathermcp.storage import availability

        raise CannotStart(availability.explain(error)) from None
    connections.close()
    gc.collect()  # Migrations leave much garbage.
    gc.freeze()


def set_up_data(*, for_calls: bool) -> None:
    """Migrate the database. With `for_calls`, also let the tool families make their files."""
    from weathermcp.accounts import first_start
    from weathermcp.core.data_folder import server_starting
    from weathermcp.storage import schema

    has_migrated = False

    def announce() -> None:
        nonlocal has_migrated
        has_migrated = True
        print("Setting up the database.", flush=True)

    schema.prepare(announce)
    if problem := first_start.check_secret_key():
        raise CannotStart(problem)
    if for_calls:
        if has_migrated:
            print("Preparing the tools' data.", flush=True)
        server_starting.send(None, data_folder=settings.WEATHERMCP_HOME)


def _stop_after(supervisor: int) -> None:
    """Stop this process once the supervisor is gone, as after `kill -9`, and so free the port."""
    while _is_running(supervisor):
        waking.note_awake()  # This loop's steady pace serves for that too.
        threads.sleep(PARENT_CHECK_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
    threads.sleep(GRACE_SECONDS)
    os._exit(1)


def _is_running(supervisor: int) -> bool:
    if sys.platform != "win32":
        return os.getppid() == supervisor
    import psutil  # On Windows, a process keeps the id of its dead parent.

    return psutil.pid_exists(supervisor)
