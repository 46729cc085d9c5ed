"""What a key or a connection can do now, as the pages show it.

A connection's row holds only what its person consented to. Whether it works, and with which scopes,
also depends on its tokens and on what the person is still allowed.
"""

from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant
from oauth2_provider.settings import oauth2_settings

from weathermcp.accounts.oauth import tokens
from weathermcp.accounts.sign_in import company
from weathermcp.keys.models import TERMS, ApiKey


class State(NamedTuple):
    value: str
    label: str

    @property
    def tone(self) -> str:
        return {"active": "good", "expired": "quiet", "revoked": "quiet"}.get(self.value, "warn")


SIGNED_OUT = State("signed-out", "Signed out")
LAPSED = State("lapsed", "Sign-in due")


def state_of(key: ApiKey) -> State:
    if key.state == ApiKey.State.ACTIVE and key.person:
        if company.has_lapsed(key.person):
            return LAPSED
        if not _scopes_of_usable_tokens(key):
            return SIGNED_OUT
    return State(key.state.value, str(key.state.label))


def describe(key: ApiKey) -> dict[str, Any]:
    """Return the key's fields as the API and `keys list --json` show them.

    `state` keeps to its four values, which programs rely on. `status` is what the pages show.
    """
    return {
        "id": key.pk,
        **{name: getattr(key, name) for name in TERMS},
        "scopes": key.granted_scopes,
        "state": key.state.value,
        "status": state_of(key).value,
        "created_at": key.created_at,
        "last_used_at": key.last_used_at,
    }


def scopes_of(key: ApiKey) -> list[str]:
    """Return the scopes that a call can use. For a revoked key, those are the ones it had last."""
    if key.revoked_at or not key.person:
        return key.granted_scopes
    held = set(tokens.allowed_scopes(key.person))
    if in_tokens := _scopes_of_usable_tokens(key):
        held &= set(" ".join(in_tokens).split())
    return [name for name in key.scopes if name in held]


def _scopes_of_usable_tokens(key: ApiKey) -> list[str]:
    """Return the scope string of each token that works or can be refreshed, and of each code."""
    if not settings.OAUTH_ENABLED:
        return []
    now = timezone.now()
    own = Q(user=key.person_id, application__connection=key.pk)
    can_be_refreshed = Q(
        refresh_token__isnull=False,
        refresh_token__revoked=None,
        expires__gt=now - timedelta(seconds=oauth2_settings.REFRESH_TOKEN_EXPIRE_SECONDS),
    )
    return [
        scope
        for usable in (
            AccessToken.objects.filter(own, Q(expires__gt=now) | can_be_refreshed),
            Grant.objects.filter(own, expires__gt=now),
        )
        for scope, resource in usable.values_list("scope", "resource")
        if resource == [tokens.resource_url()]
    ]
