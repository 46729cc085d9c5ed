"""Stops a process whose parent has gone, as after `kill -9`. It would keep the port otherwise."""

import os
import signal

from weathermcp.storage import threads

PARENT_VARIABLE = "_WEATHERMCP_PARENT"
GRACE_SECONDS = 17  # Longer than the longest call.
KILL_AFTER_SECONDS = GRACE_SECONDS + 2
LOOK_EVERY_SECONDS = 0.5


def stop_with_the_supervisor() -> None:
    """Does nothing in a process that `serve` did not start."""
    if parent := os.environ.pop(PARENT_VARIABLE, ""):
        stop_with(int(parent))


def stop_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            threads.sleep(LOOK_EVERY_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)
        threads.sleep(KILL_AFTER_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)

    threads.start("orphan-watch", watch)
