"""How allauth reaches the provider: within the deadline, and holding no database connection."""

import threading
from typing import Any

import requests
import structlog

from weathermcp.core.deadline import seconds_left
from weathermcp.storage import threads
from weathermcp.upstream.transport import stays_in_origin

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

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        """Refuse a redirect that would lead the client's secret, a code or a token elsewhere.

        The provider's public documents may move to another host, but never out of TLS.
        """
        sent, target = response.request, prepared_request.url
        is_public = not sent.body and "Authorization" not in sent.headers
        if not (stays_in_origin(sent.url, target) or (is_public and target.startswith("https://"))):
            log.warning("company sign-in: unsafe redirect refused", url=sent.url)
            raise requests.RequestException
        super().rebuild_auth(prepared_request, response)
