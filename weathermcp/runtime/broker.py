"""The default broker: a kombu transport that keeps each waiting message as a file in a folder.

kombu's own `filesystem` transport needs pywin32 on Windows, stops the worker at a damaged file, and
lets ticks pile up while no worker runs. Here a file appears only once it is whole, whoever deletes
it has taken it, and a periodic task's tick replaces the one before.
"""

import re
import time
import uuid
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

import structlog
from kombu.transport import virtual
from kombu.utils import json

log = structlog.get_logger()


class Channel(virtual.Channel):
    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)
        self._folder = Path(connection.client.transport_options["folder"])
        # The folder is listed again only when a queue's last listing has been used up.
        self._listed: defaultdict[str, list[Path]] = defaultdict(list)

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        name = message["headers"].get("periodic") or f"{time.time_ns()}_{uuid.uuid4()}"
        draft = self._folder / f"{uuid.uuid4()}.draft"
        try:
            draft.write_text(json.dumps(message), encoding="utf-8")
            draft.replace(self._folder / f"{_safe(name)}.{_safe(queue)}.msg")
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        waiting = self._listed[queue]
        if not waiting:
            waiting += sorted(self._files(queue), reverse=True)
        while waiting:
            path = waiting.pop()
            try:
                content = path.read_bytes()
                path.unlink()
            except OSError:  # Another worker has taken it.
                continue
            with suppress(ValueError):
                if isinstance(message := json.loads(content), dict) and "properties" in message:
                    return message
            log.warning("dropped a damaged message", file=path.name)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._files(queue))

    def _purge(self, queue: str) -> int:
        files = self._files(queue)
        for path in files:
            path.unlink(missing_ok=True)
        return len(files)

    def _files(self, queue: str) -> list[Path]:
        return list(self._folder.glob(f"*.{_safe(queue)}.msg"))


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "filesystem"


def _safe(name: str) -> str:
    """Return the name as a part of a file's name, in which dots separate the parts."""
    return re.sub(r"[^\w-]", "-", name)
