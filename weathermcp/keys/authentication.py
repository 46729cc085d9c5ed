"""Finds out who a request is from, without a database read once they are known.

Each secret that the request holds is shown to each of the AUTHENTICATORS, until one knows it.
An OAuth token is for /mcp alone, so only that endpoint adds the authenticator for one.
"""

import threading
import time
from collections.abc import Callable, Sequence

from cachetools import LRUCache
from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from weathermcp.core.deadline import Deadline
from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.keys import issuing
from weathermcp.keys.credentials import Credential, credential_of, known_credentials
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.calls import Caller
from weathermcp.storage import availability, connections, memory

# Where the WSGI wrapper puts a key that came in the path. No header maps to this name.
PATH_KEY = "weathermcp.path_key"
CHALLENGE = "Bearer"  # With no OAuth metadata, which would send a key's client into a sign-in.

LOOK_UP_SECONDS = 6.0
MAX_SECRETS = 6  # In one request. Each that is unknown costs a query.

Authenticator = Callable[[str], Credential | None]
_Read = Callable[[], Credential | None]

# How to read each credential that has been shown to this process, by its secret's digest.
_shown: LRUCache[str, _Read] = LRUCache(2000)
_shown_lock = threading.Lock()


class KeyRefused(Exception):
    def __init__(
        self,
        reason: str,
        caller: Caller | None = None,
        challenge: str = CHALLENGE,
        status: int = 401,
    ) -> None:
        super().__init__(reason)
        self.caller = caller
        self.challenge = challenge  # For the WWW-Authenticate header.
        self.status = status


def from_environment(secret: str) -> Credential | None:
    if not (settings.MCP_API_KEY and constant_time_compare(secret, settings.MCP_API_KEY)):
        return None
    digest = issuing.digest_of(secret)
    return remembered(digest, lambda: credential_of(issuing.environment_key(), digest))


def from_issued_key(secret: str) -> Credential | None:
    if not secret.startswith(KEY_PREFIX):
        return None
    digest = issuing.digest_of(secret)

    def read() -> Credential | None:
        key = ApiKey.objects.with_secret(digest).first()
        return credential_of(key, digest) if key else None

    return remembered(digest, read)


AUTHENTICATORS: list[Authenticator] = [from_environment, from_issued_key]


def authenticate(request: HttpRequest) -> Caller:
    return owner_of(presented(request))


def owner_of(secrets: Sequence[str], also: Sequence[Authenticator] = ()) -> Caller:
    if not secrets:
        raise KeyRefused(
            "An API key is required. Ask this server's admin for one, "
            "and send it in the Authorization header as a Bearer token."
        )
    memory.sync()
    was_up = availability.is_up()
    for secret in secrets:
        for authenticator in (*AUTHENTICATORS, *also):
            if credential := authenticator(secret):
                if reason := credential.refusal_at(time.time()):
                    raise KeyRefused(reason, credential.caller)
                return credential.caller
    if not (was_up and availability.is_up()):
        raise availability.NotUp(availability.cause())  # The key may be good.
    raise KeyRefused("The API key is not valid. Ask this server's admin for one.")


def recall_keys() -> None:
    """Editing one key makes a process forget all. Load them again, ready for an outage."""
    with _shown_lock:
        shown = list(_shown.items())
    for digest, read in shown:
        if known_credentials.get(digest) is None:
            _load(digest, read)


def last_known(request: HttpRequest) -> Caller | None:
    """Whose request this is, as far as memory tells. For the record only: it may be revoked."""
    found = (known_credentials.get(issuing.digest_of(secret)) for secret in presented(request))
    return next((credential.caller for credential in found if credential), None)


def presented(request: HttpRequest) -> list[str]:
    meta = request.META
    found = [meta.get(PATH_KEY, ""), *_values(meta.get("HTTP_X_API_KEY", "")), *bearers(request)]
    return [secret.strip() for secret in found if secret.strip()][:MAX_SECRETS]


def bearers(request: HttpRequest) -> list[str]:
    values = _values(request.META.get("HTTP_AUTHORIZATION", ""))
    parts = (value.strip().partition(" ") for value in values)
    return [token.strip() for scheme, _, token in parts if scheme.lower() == "bearer"]


def remembered(digest: str, read: _Read) -> Credential | None:
    if credential := known_credentials.get(digest):
        return credential
    # A key that was forgotten when another was edited does not queue with the strangers.
    lane = connections.ADMISSION if digest in _shown else connections.NEW_KEYS
    with connections.in_lane(lane), Deadline.after(LOOK_UP_SECONDS):
        return availability.either(lambda: _load(digest, read), otherwise=lambda: None)


def _values(header: str) -> list[str]:
    """A header that was sent twice arrives joined by a comma. But MCP_API_KEY may hold one."""
    return [header, *header.split(",")] if "," in header else [header]


def _load(digest: str, read: _Read) -> Credential | None:
    credential = known_credentials.load(digest, read)
    with _shown_lock:
        if credential:
            _shown[digest] = read
        else:
            _shown.pop(digest, None)
    return credential
