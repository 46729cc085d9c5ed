"""Finds out who a request is from. A secret that is already cached needs no database read.

Each secret in the request is passed to each of the AUTHENTICATORS, until one recognises it. OAuth
tokens are valid only at /mcp, so that endpoint alone adds an authenticator for them.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from weathermcp.core.deadline import Deadline
from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.keys.models import ApiKey, digest_of, environment_key
from weathermcp.protocol.calls import Caller
from weathermcp.protocol.tools import own_name
from weathermcp.storage import availability, connections, memory
from weathermcp.storage.memory import MemoryTier

# Where the WSGI middleware puts a key that came in the URL's path. No header maps to this name.
PATH_KEY = "weathermcp.path_key"
CHALLENGE = "Bearer"  # No OAuth metadata, since that would make a key's client start a sign-in.
CONNECTION_PAUSED = "This connection is paused. Ask this server's admin about it."
CONNECTION_ENDED = "This connection has ended. Connect again, and sign in."

LOOK_UP_SECONDS = 6.0
MAX_SECRETS = 6  # The most that are tried for one request, as each unknown one costs a query.
_ALWAYS = -math.inf


class Credential(NamedTuple):
    """What a process caches about a secret: whose it is, and from when it is refused."""

    caller: Caller
    refusals: tuple[tuple[float, str], ...] = ()  # (Unix time it applies from, reason) pairs.

    def refusal_at(self, now: float) -> str:
        return next((reason for since, reason in self.refusals if since <= now), "")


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


Authenticator = Callable[[str], Credential | None]

# The cache of credentials, by the secret's digest. It has room for about 4,000.
known_credentials: MemoryTier[str, Credential] = MemoryTier(
    "keys", megabytes=4, size_of=lambda _: 550, refills=2000
)


def authenticate(request: HttpRequest) -> Caller:
    return owner_of(presented(request))


def owner_of(secrets: Sequence[str], also: Sequence[Authenticator] = ()) -> Caller:
    """Return the caller for the first secret that is recognised, or raise KeyRefused."""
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
        # The key may be valid, since it could not be looked up.
        raise availability.DatabaseUnavailable(availability.cause())
    raise KeyRefused("The API key is not valid. Ask this server's admin for one.")


def last_known(request: HttpRequest) -> Caller | None:
    """Return the request's caller if it is cached. Use it only in records: it may be revoked."""
    found = (known_credentials.get(digest_of(secret)) for secret in presented(request))
    return next((credential.caller for credential in found if credential), None)


def presented(request: HttpRequest) -> list[str]:
    """Return the secrets in the request's path, X-API-Key header and Authorization header."""
    meta = request.META
    found = [meta.get(PATH_KEY, ""), *_values(meta.get("HTTP_X_API_KEY", ""))]
    return list(filter(None, map(str.strip, found + bearer_tokens(request))))[:MAX_SECRETS]


def bearer_tokens(request: HttpRequest) -> list[str]:
    tokens = []
    for value in _values(request.META.get("HTTP_AUTHORIZATION", "")):
        scheme, _, token = value.strip().partition(" ")
        if scheme.lower() == "bearer":
            tokens.append(token.strip())
    return tokens


def _values(header: str) -> list[str]:
    """Split a header that was sent twice. The whole is kept too: MCP_API_KEY may have a comma."""
    return [header, *header.split(",")] if "," in header else [header]


def from_environment(secret: str) -> Credential | None:
    if not (settings.MCP_API_KEY and constant_time_compare(secret, settings.MCP_API_KEY)):
        return None
    digest = digest_of(secret)
    return cached_credential(digest, lambda: credential_of(environment_key(), digest))


def from_issued_key(secret: str) -> Credential | None:
    if not secret.startswith(KEY_PREFIX):
        return None
    digest = digest_of(secret)

    def read() -> Credential | None:
        key = ApiKey.objects.with_secret(digest).first()
        return credential_of(key, digest) if key else None

    return cached_credential(digest, read)


AUTHENTICATORS: list[Authenticator] = [from_environment, from_issued_key]


def credential_of(key: ApiKey, digest: str) -> Credential:
    """Build the credential for a key. `digest` says which of a rotated key's secrets was used."""
    refusals = []
    if key.revoked_at:
        refusals.append((_ALWAYS, _refusal(key, ApiKey.State.REVOKED)))
    if key.expires_at:
        refusals.append((key.expires_at.timestamp(), _refusal(key, ApiKey.State.EXPIRED)))
    if key.paused:
        refusals.append((_ALWAYS, _refusal(key, ApiKey.State.PAUSED)))
    if ends := key.end_of_secret(digest):
        replaced = "The API key has been replaced. Ask this server's admin for the new one."
        refusals.append((ends.timestamp(), replaced))
    caller = Caller(
        key.name,
        frozenset(key.granted_scopes),
        key.pk,
        key.per_minute,
        key.per_day,
        key.team,
        key.person_id,
        tools=frozenset(map(own_name, key.tools)),
    )
    return Credential(caller, tuple(refusals))


def _refusal(key: ApiKey, state: str) -> str:
    if key.is_a_connection:
        return CONNECTION_PAUSED if state == ApiKey.State.PAUSED else CONNECTION_ENDED
    return f"The API key is {state}. Ask this server's admin about it."


def cached_credential(digest: str, read: Callable[[], Credential | None]) -> Credential | None:
    """Return the credential from the cache, or else load it with `read` and cache it."""
    if credential := known_credentials.get(digest):
        return credential
    # Unknown secrets have their own share of the connection pool, so that a flood of bad keys
    # cannot delay a known key that has only dropped out of the cache.
    is_known = known_credentials.was_loaded(digest)
    partition = connections.ADMISSION if is_known else connections.NEW_KEYS
    with connections.use_partition(partition), Deadline.after(LOOK_UP_SECONDS):
        return availability.with_db_fallback(
            lambda: known_credentials.load(digest, read), fallback=lambda: None
        )
