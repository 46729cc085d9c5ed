"""What a key or a connection can do now, as the pages show it.

A connection's row holds only what its person consented to. Whether it works, and with which scopes,
also depends on its tokens and on what the person is still allowed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant
from oauth2_provider.settings import oauth2_settings

from weathermcp.accounts.models import Connection
from weathermcp.accounts.oauth import tokens
from weathermcp.accounts.sign_in import company
from weathermcp.keys.models import TERMS, Allowance, ApiKey


class State(NamedTuple):
    value: str
    label: str

    @property
    def tone(self) -> str:
        return {"active": "good", "expired": "quiet", "revoked": "quiet"}.get(self.value, "warn")


SIGNED_OUT = State("signed-out", "Signed out")
LAPSED = State("lapsed", "Sign-in due")


class Status(NamedTuple):
    key: ApiKey
    state: State
    scopes: list[str]  # Those that a call can use. For a revoked key, those that it had last.

    def as_item(self) -> dict[str, Any]:
        """Return the key's fields as the API and `keys list --json` show them.

        `state` keeps to its four values, which programs rely on. `status` is what the pages show.
        """
        return {
            "id": self.key.pk,
            **{name: getattr(self.key, name) for name in TERMS},
            "scopes": self.key.granted_scopes,
            "state": self.key.state.value,
            "status": self.state.value,
            "created_at": self.key.created_at,
            "last_used_at": self.key.last_used_at,
        }


def of(key: ApiKey) -> Status:
    return of_all([key])[0]


def of_all(keys: Iterable[ApiKey], *, assume_oauth: bool = False) -> list[Status]:
    """Return each key's status, with the same few queries however many keys there are.

    While OAuth is off, no token works. `assume_oauth` is for a command, whose shell may lack the
    service's settings: it then counts the stored tokens, whatever URL they were issued for.
    """
    keys = list(keys)
    people = {key.person_id for key in keys if key.person_id and not key.revoked_at}
    allowances, lapsed = Allowance.objects.in_bulk(people), company.lapsed_among(people)
    in_tokens = _scopes_in_tokens(people) if settings.OAUTH_ENABLED or assume_oauth else {}

    def status_of(key: ApiKey) -> Status:
        state = State(key.state.value, str(key.state.label))
        if key.revoked_at or not key.person_id:
            return Status(key, state, key.granted_scopes)
        held = set(tokens.allowed_scopes(allowances.get(key.person_id) or Allowance()))
        held &= in_tokens.get(key.pk, held)
        if key.state == ApiKey.State.ACTIVE:
            if key.person_id in lapsed:
                state = LAPSED
            elif key.pk not in in_tokens:
                state = SIGNED_OUT
        return Status(key, state, [name for name in key.scopes if name in held])

    return list(map(status_of, keys))


def _scopes_in_tokens(people: Collection[int]) -> dict[int, set[str]]:
    """Return the scopes in the codes and tokens that work or can be refreshed, by connection."""
    now = timezone.now()
    can_be_refreshed = Q(
        refresh_token__isnull=False,
        refresh_token__revoked=None,
        expires__gt=now - timedelta(seconds=oauth2_settings.REFRESH_TOKEN_EXPIRE_SECONDS),
    )
    scopes: defaultdict[tuple[int | None, int], set[str]] = defaultdict(set)
    for usable in (
        AccessToken.objects.filter(Q(expires__gt=now) | can_be_refreshed, user__in=people),
        Grant.objects.filter(expires__gt=now, user__in=people),
    ):
        rows = usable.values_list("user", "application", "scope", "resource")
        for person, client, scope, resource in rows:
            if resource == [tokens.resource_url()] or not settings.OAUTH_ENABLED:
                scopes[person, client].update(scope.split())
    connections = Connection.objects.filter(key__person__in=people)
    return {
        pk: scopes[person, client]
        for pk, person, client in connections.values_list("pk", "key__person", "client")
        if (person, client) in scopes
    }
