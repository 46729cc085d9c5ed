"""Logging for every process: JSON lines on stderr, or readable lines on a terminal.

A background thread does the writing, so a log reader that stops reading cannot block a request.
"""

import atexit
import json
import logging
import os
import queue
import random
import sys
import threading
import time
from contextlib import suppress
from datetime import date
from typing import Any

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from weathermcp.core.redaction import redact

MAX_QUEUED_LINES = 10_000  # Later lines are dropped, and the log then says how many.
BATCH_SECONDS = 0.05  # Lines are written in batches: a thread switch costs more than a line.
FLUSH_SECONDS = 1.0

_readable = structlog.dev.ConsoleRenderer(
    colors=sys.platform != "win32",  # Its older console prints the codes for colours as text.
    exception_formatter=structlog.dev.plain_traceback,
)


def new_request_id() -> str:
    """Return an id that sorts by time, which keeps its index small. It need not be unguessable."""
    return f"{time.time_ns() // 1_000_000:012x}{random.getrandbits(80):020x}"


def configure(*, has_secrets: bool = True) -> dict[str, Any]:
    """Set structlog up, and return the dictConfig that gives other loggers the same form.

    Blanking secrets needs Django's settings, so a process that has not read them goes without.
    """
    enrich: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    render: list[Processor] = (
        [_readable] if sys.stderr.isatty() else [structlog.processors.format_exc_info, _render_json]
    )
    if has_secrets:
        render.append(_redact)
    # Our own lines bypass the logging module, which would triple their cost on every call.
    structlog.configure(
        processors=[*enrich, *render],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=_StderrLogger,
        cache_logger_on_first_use=True,
    )
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {
            "structured": {
                "()": structlog.stdlib.ProcessorFormatter,
                "foreign_pre_chain": [*enrich, structlog.stdlib.add_logger_name, _shorten_refusal],
                "processors": [structlog.stdlib.ProcessorFormatter.remove_processors_meta, *render],
            }
        },
        "handlers": {"stderr": {"()": _StderrHandler, "formatter": "structured"}},
        # At INFO, httpx would print whole URLs.
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "WARNING"},
            "django.request": {"level": "ERROR"},  # Its warnings only repeat a 4xx and its path.
            "apprise": {"handlers": [], "propagate": False},  # It can quote a channel's address.
            "oauth2_provider.cimd": {"level": "INFO"},  # Why a client's document was refused.
            "psycopg.pool": {"level": "ERROR"},  # It would warn at each attempt to reconnect.
            "_granian": {"handlers": [], "level": "WARNING", "propagate": True},
        },
    }


@atexit.register
def flush() -> None:
    """Wait, for at most FLUSH_SECONDS, until the lines logged so far have been written."""
    _writer.queue.put(is_written := threading.Event())
    is_written.wait(FLUSH_SECONDS)


def _shorten_refusal(logger: WrappedLogger, method: str, event: EventDict) -> EventDict:
    """Log a request that Django refuses, such as one that is too large, as a one-line warning."""
    if event["logger"].startswith("django.security."):
        event.pop("exc_info", None)
        event["level"] = "warning"
    return event


def _render_json(logger: WrappedLogger, method: str, event: EventDict) -> str:
    return _ENCODER.encode(event)


def _as_text(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)


# Unlike orjson, this takes any string and any dictionary, so that logging a value cannot fail.
_ENCODER = json.JSONEncoder(
    ensure_ascii=False, skipkeys=True, separators=(",", ":"), default=_as_text
)


def _redact(logger: WrappedLogger, method: str, line: Any) -> str:
    return redact(line)


class _Writer:
    """The queue of lines, and the thread that writes them to stderr."""

    def __init__(self) -> None:
        # An Event in the queue is set once the lines before it have been written.
        self.queue: queue.SimpleQueue[str | threading.Event] = queue.SimpleQueue()
        self.dropped = 0
        # `storage.threads` cannot start this thread, because it runs before Django is set up.
        threading.Thread(target=self._run, name="log", daemon=True).start()

    def _run(self) -> None:
        while True:
            batch = [self.queue.get()]
            batch += [self.queue.get() for _ in range(self.queue.qsize())]
            if self.dropped:  # The queue has just been emptied, so this warning will fit.
                dropped, self.dropped = self.dropped, 0
                structlog.get_logger().warning("log lines dropped", lines=dropped)
            _write("".join(f"{line}\n" for line in batch if isinstance(line, str)))
            for item in batch:
                if isinstance(item, threading.Event):
                    item.set()
            time.sleep(BATCH_SECONDS)


def _write(text: str) -> None:
    # A blocked write to `sys.stderr` would hold its lock, and keep the process from exiting. An
    # unbuffered file has no lock and, unlike `os.write`, converts UTF-8 for a Windows console.
    rest = text.encode(errors="backslashreplace")
    # The disk may be full, or the pipe closed.
    with suppress(OSError), open(2, "wb", buffering=0, closefd=False) as stderr:
        while rest and (written := stderr.write(rest)):
            rest = rest[written:]


def _enqueue(line: str) -> None:
    if _writer.queue.qsize() < MAX_QUEUED_LINES:
        _writer.queue.put(line)
    else:
        _writer.dropped += 1


class _StderrLogger:
    info = warning = error = critical = staticmethod(_enqueue)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _enqueue(self.format(record))


def _restart_writer() -> None:
    """Start a new writer in a forked process, which has none of its parent's threads."""
    global _writer
    _writer = _Writer()


_writer = _Writer()
if sys.platform != "win32":  # Windows has no fork.
    os.register_at_fork(after_in_child=_restart_writer)
