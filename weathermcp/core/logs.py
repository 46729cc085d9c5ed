"""Logging for every process: JSON lines on stderr, or readable ones on a terminal."""

import logging
import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from weathermcp.core import stderr
from weathermcp.core.redaction import redact

_readable = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)


class _StderrLogger:
    info = warning = error = critical = staticmethod(stderr.write_line)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        stderr.write_line(self.format(record))


def new_request_id() -> str:
    """Ordered by time, which keeps an index on it small. It is no secret, so `random` will do."""
    return f"{time.time_ns() // 1_000_000:012x}{random.getrandbits(80):020x}"


@contextmanager
def about_request(request_id: str) -> Iterator[None]:
    """Lines logged in here carry the id. structlog's `bound_contextvars` is far slower."""
    tokens = structlog.contextvars.bind_contextvars(request_id=request_id)
    try:
        yield
    finally:
        structlog.contextvars.reset_contextvars(**tokens)


def configure() -> dict[str, Any]:
    """Set structlog up, and return the dictConfig that gives other loggers the same form."""
    enrich: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    render: list[Processor] = (
        [_render_readable]
        if sys.stderr.isatty()
        else [structlog.processors.format_exc_info, _render_json]
    )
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
                "foreign_pre_chain": [*enrich, structlog.stdlib.add_logger_name],
                "processors": [structlog.stdlib.ProcessorFormatter.remove_processors_meta, *render],
            }
        },
        "handlers": {"stderr": {"()": _StderrHandler, "formatter": "structured"}},
        # At INFO, httpx would print whole URLs.
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "WARNING"},
            "django.request": {"level": "ERROR"},  # Its warnings only repeat a 4xx and its path.
            "oauth2_provider.cimd": {"level": "INFO"},  # Why a client's document was refused.
            "psycopg.pool": {"level": "ERROR"},  # It would warn at each attempt to reconnect.
            "_granian": {"handlers": [], "level": "WARNING", "propagate": True},
        },
    }


def _render_json(logger: WrappedLogger, method: str, event: EventDict) -> str:
    try:
        line = orjson.dumps(event, default=str)
    except orjson.JSONEncodeError:  # A lone surrogate.
        line = orjson.dumps({name: ascii(value) for name, value in event.items()})
    return redact(line.decode())


def _render_readable(logger: WrappedLogger, method: str, event: EventDict) -> str:
    return redact(_readable(logger, method, event))
