"""Finds the key that a caller presents, without a database read once it is known."""

from collections.abc import Sequence

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.keys.issuing import digest_of, environment_key
from weathermcp.keys.models import ApiKey
from weathermcp.storage import memory

# Where the WSGI wrapper puts a key that came in the path. No header maps to this name.
PATH_KEY = "weathermcp.path_key"
CHALLENGE = "Bearer"  # With no OAuth metadata: that would send clients into a login that we lack.

_known: memory.Memory[str, ApiKey | None] = memory.Memory(4096)


class KeyRefused(Exception):
    def __init__(self, reason: str, key: ApiKey | None = None) -> None:
        super().__init__(reason)
        self.key = key


def authenticate(request: HttpRequest) -> ApiKey:
    secrets = _presented(request)
    if not secrets:
        raise KeyRefused(
            "An API key is required. Ask this server's admin for one, "
            "and send it in the Authorization header as a Bearer token."
        )
    memory.sync()
    for secret in secrets:
        digest = digest_of(secret)
        if key := _known.get(digest) or _find(secret, digest):
            _check(key, digest)
            return key
    raise KeyRefused("The API key is not valid. Ask this server's admin for one.")


def last_known(request: HttpRequest) -> ApiKey | None:
    """Whose request this is, as far as memory tells. For the record only: it may be revoked."""
    return next(filter(None, (_known.get(digest_of(each)) for each in _presented(request))), None)


def _presented(request: HttpRequest) -> Sequence[str]:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
    places = (
        request.META.get(PATH_KEY, ""),
        request.META.get("HTTP_X_API_KEY", ""),
        token if scheme.lower() == "bearer" else "",
    )
    return [secret.strip() for secret in places if secret.strip()]


def _find(secret: str, digest: str) -> ApiKey | None:
    if settings.MCP_API_KEY and constant_time_compare(secret, settings.MCP_API_KEY):
        return _known.load(digest, environment_key)
    if not secret.startswith(KEY_PREFIX):
        return None
    return _known.load(
        digest, ApiKey.objects.filter(Q(digest=digest) | Q(previous_digest=digest)).first
    )


def _check(key: ApiKey, digest: str) -> None:
    if (state := key.state) != ApiKey.State.ACTIVE:
        raise KeyRefused(f"The API key is {state}. Ask this server's admin about it.", key)
    overlap_ends = key.previous_valid_until
    if digest == key.previous_digest and overlap_ends and overlap_ends <= timezone.now():
        raise KeyRefused(
            "The API key has been replaced. Ask this server's admin for the new one.", key
        )
