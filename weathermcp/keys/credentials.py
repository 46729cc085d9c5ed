"""What a process remembers about a secret: whose it is, and from when it is refused."""

import math
from typing import NamedTuple

from weathermcp.keys.models import ApiKey
from weathermcp.protocol.calls import Caller
from weathermcp.storage.memory import Memory

CONNECTION_PAUSED = "This connection is paused. Ask this server's admin about it."
CONNECTION_ENDED = "This connection has ended. Connect again, and sign in."
_ALWAYS = -math.inf


class Credential(NamedTuple):
    caller: Caller
    refusals: tuple[tuple[float, str], ...] = ()  # Each reason, and the instant that it holds from.

    def refusal_at(self, now: float) -> str:
        return next((reason for since, reason in self.refusals if since <= now), "")


# By the secret's digest. There is room for about 4,000.
known_credentials: Memory[str, Credential] = Memory("keys", megabytes=4, size_of=lambda _: 550)


def credential_of(key: ApiKey, digest: str) -> Credential:
    """The digest tells which of a rotated key's secrets was shown."""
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
    scopes = frozenset(key.granted_scopes)
    caller = Caller(key.name, scopes, key.pk, key.per_minute, key.per_day, key.team, key.person_id)
    return Credential(caller, tuple(refusals))


def _refusal(key: ApiKey, state: str) -> str:
    if key.is_a_connection:
        return CONNECTION_PAUSED if state == ApiKey.State.PAUSED else CONNECTION_ENDED
    return f"The API key is {state}. Ask this server's admin about it."
