"""Writes log lines from a thread of its own, so that a reader who stops holds nobody up."""

import atexit
import os
import queue
import threading
import time
from contextlib import suppress

import structlog

MAX_WAITING_LINES = 10_000  # Later ones are dropped, and the log then says how many.
GATHER_SECONDS = 0.01  # Each write makes threads change turns, which costs more than a line.
FLUSH_SECONDS = 1.0


class _Outlet:
    def __init__(self) -> None:
        self.lines: queue.SimpleQueue[str | threading.Event] = queue.SimpleQueue()
        self.dropped = 0
        # Not with `storage.threads`: this one starts before Django does, and uses no database.
        threading.Thread(target=self._run, name="log", daemon=True).start()

    def _run(self) -> None:
        while True:
            waiting = [self.lines.get()]
            waiting += [self.lines.get() for _ in range(self.lines.qsize())]
            if self.dropped:  # Now there is room to say so.
                dropped, self.dropped = self.dropped, 0
                structlog.get_logger().warning("log lines dropped", lines=dropped)
            _write("".join(f"{line}\n" for line in waiting if isinstance(line, str)))
            for is_written in waiting:
                if isinstance(is_written, threading.Event):
                    is_written.set()
            time.sleep(GATHER_SECONDS)


_outlet = _Outlet()


def write_line(line: str) -> None:
    if _outlet.lines.qsize() < MAX_WAITING_LINES:
        _outlet.lines.put(line)
    else:
        _outlet.dropped += 1


@atexit.register
def flush() -> None:
    """Give the lines so far a moment to be written."""
    _outlet.lines.put(is_written := threading.Event())
    is_written.wait(FLUSH_SECONDS)


def _write(text: str) -> None:
    # Not through `sys.stderr`, whose lock a blocked write would hold when the process wants to end.
    rest = text.encode(errors="backslashreplace")
    with suppress(OSError):  # A full disk, or a closed pipe.
        while rest:
            rest = rest[os.write(2, rest) :]


def _begin_anew() -> None:
    """A forked process has none of its parent's threads."""
    global _outlet
    _outlet = _Outlet()


os.register_at_fork(after_in_child=_begin_anew)
