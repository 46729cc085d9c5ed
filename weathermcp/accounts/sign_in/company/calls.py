"""How allauth reaches the provider: within the deadline, and holding no database connection."""

import threading
from typing import Any

import requests
import structlog

from weathermcp.core.deadline import seconds_left
from weathermcp.storage import threads

# Half of the forms that may be open at once, so a provider that hangs leaves room for passwords.
MAX_CALLS = 16

log = structlog.get_logger()
_places = threading.Semaphore(MAX_CALLS)
_pool = threads.Pool(MAX_CALLS, thread_name_prefix="company-sign-in")


class ProviderCalls(requests.Session):
    def request(self, method: Any, url: Any, *args: Any, **options: Any) -> requests.Response:
        """On another thread, since requests limits each read and not the whole reply."""
        seconds = seconds_left()
        if not seconds or not _places.acquire(blocking=False):
            raise TimeoutError
        options["timeout"] = seconds
        call = _pool.submit(super().request, method, url, *args, **options)
        call.add_done_callback(lambda _: _places.release())
        reply = threads.result_of(call, seconds)
        if not reply.ok:
            log.warning("company sign-in: provider refused", url=url, status=reply.status_code)
        return reply
