"""Finds out who a request is from, without a database read once they are known.

Each secret that the request holds is shown to each of the AUTHENTICATORS, until one knows it.
"""

import time
from collections.abc import Callable, Sequence

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.keys import issuing
from weathermcp.keys.credentials import Credential, credential_of, known_credentials
from weathermcp.keys.models import ApiKey
from weathermcp.protocol import Caller
from weathermcp.storage import memory

# Where the WSGI wrapper puts a key that came in the path. No header maps to this name.
PATH_KEY = "weathermcp.path_key"
CHALLENGE = "Bearer"  # With no OAuth metadata: that would send clients into a login that we lack.

Authenticator = Callable[[str], Credential | None]


class KeyRefused(Exception):
    def __init__(self, reason: str, caller: Caller | None = None) -> None:
        super().__init__(reason)
        self.caller = caller


def from_environment(secret: str) -> Credential | None:
    if not (settings.MCP_API_KEY and constant_time_compare(secret, settings.MCP_API_KEY)):
        return None
    return _remembered(issuing.digest_of(secret), issuing.environment_key)


def from_issued_key(secret: str) -> Credential | None:
    if not secret.startswith(KEY_PREFIX):
        return None
    digest = issuing.digest_of(secret)
    return _remembered(
        digest, lambda: ApiKey.objects.filter(Q(digest=digest) | Q(previous_digest=digest)).first()
    )


AUTHENTICATORS: list[Authenticator] = [from_environment, from_issued_key]


def authenticate(request: HttpRequest) -> Caller:
    secrets = _presented(request)
    if not secrets:
        raise KeyRefused(
            "An API key is required. Ask this server's admin for one, "
            "and send it in the Authorization header as a Bearer token."
        )
    memory.sync()
    for secret in secrets:
        for authenticator in AUTHENTICATORS:
            if credential := authenticator(secret):
                if reason := credential.refusal_at(time.time()):
                    raise KeyRefused(reason, credential.caller)
                return credential.caller
    raise KeyRefused("The API key is not valid. Ask this server's admin for one.")


def last_known(request: HttpRequest) -> Caller | None:
    """Whose request this is, as far as memory tells. For the record only: it may be revoked."""
    found = (known_credentials.get(issuing.digest_of(secret)) for secret in _presented(request))
    return next((credential.caller for credential in found if credential), None)


def _presented(request: HttpRequest) -> Sequence[str]:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
    places = (
        request.META.get(PATH_KEY, ""),
        request.META.get("HTTP_X_API_KEY", ""),
        token if scheme.lower() == "bearer" else "",
    )
    return [secret.strip() for secret in places if secret.strip()]


def _remembered(digest: str, find_key: Callable[[], ApiKey | None]) -> Credential | None:
    def load() -> Credential | None:
        key = find_key()
        return credential_of(key, digest) if key else None

    return known_credentials.get(digest) or known_credentials.load(digest, load)
