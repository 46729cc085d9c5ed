from typing import Any

import orjson
import structlog
from django.conf import settings
from django.utils import timezone

from weathermcp.storage.models import is_demo
from weathermcp.upstream import transport
from weathermcp.upstream.errors import UpstreamError

SECONDS = 3.0

log = structlog.get_logger()


def post(name: str, url: str, sentence: str, **fields: Any) -> bool:
    """Return whether it was taken. The sentence goes in `text`, which chat services show."""
    prefix = "[simulated] " if is_demo() else ""
    text = f"{prefix}{settings.MCP_SERVER_NAME}: {sentence}"
    body = {"text": text, "time": timezone.now(), "simulated": is_demo()} | fields
    headers = {"Content-Type": "application/json"}
    request = transport.Request("", headers=headers, method="POST", body=orjson.dumps(body))
    try:
        status = transport.send(url, request, SECONDS).status
        failure = f"it answered with status {status}" if status >= 300 else ""
    except UpstreamError as error:
        failure = str(error)
    if failure:
        log.warning(f"{name} webhook failed", reason=failure)
    return not failure
