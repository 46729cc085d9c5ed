"""Authenticates a call to /mcp by API key or access token, and writes the challenge of a refusal.

django-oauth-toolkit's own check is not used. It reads the database at every call, and accepts
tokens that have no person, a deactivated person or another audience.
"""

from dataclasses import replace

from django.conf import settings
from django.http import HttpRequest
from oauth2_provider.models import AccessToken

from weathermcp.accounts.models import Connection, Restriction
from weathermcp.accounts.oauth import tokens
from weathermcp.accounts.sign_in import company
from weathermcp.core.redaction import ACCESS_TOKEN_PREFIX, KEY_PREFIX
from weathermcp.keys import allowances, authentication
from weathermcp.keys.authentication import CONNECTION_PAUSED, Credential, KeyRefused, credential_of
from weathermcp.keys.models import digest_of
from weathermcp.protocol.calls import Caller

SIGN_IN = "Sign in with OAuth, or send an API key in the Authorization header as a Bearer token."
NOT_VALID = "The token or key is not valid. Connect again and sign in, or ask for an API key."
EXPIRED = "The token has expired. Refresh it, or connect again and sign in."


def authenticate(request: HttpRequest) -> Caller:
    if not settings.OAUTH_ENABLED:
        return authentication.authenticate(request)
    secrets = authentication.presented(request)
    bearer_tokens = authentication.bearer_tokens(request)
    if not secrets:
        raise KeyRefused(SIGN_IN, challenge=_challenge(tokens.connectable_scopes()))

    def from_token(secret: str) -> Credential | None:
        """Accept a token only from the Authorization header, since URLs end up in logs."""
        if not (secret.startswith(ACCESS_TOKEN_PREFIX) and secret in bearer_tokens):
            return None
        digest = digest_of(secret)
        return authentication.cached_credential(digest, lambda: _load_credential(digest))

    try:
        return authentication.owner_of(secrets, also=[from_token])
    except KeyRefused as refusal:
        caller = refusal.caller
        # The status is 403, because a 401 would make the client discard its tokens.
        if str(refusal) == CONNECTION_PAUSED:
            raise KeyRefused(CONNECTION_PAUSED, caller, status=403) from None
        if caller:
            is_a_key = caller.person_id is None
        else:
            is_a_key = any(
                each.startswith(KEY_PREFIX) or each not in bearer_tokens for each in secrets
            )
        # A bad API key gets no OAuth challenge. The client would open a browser, and hide the
        # reason.
        if is_a_key:
            raise
        challenge = _challenge(tokens.connectable_scopes(), error="invalid_token")
        raise KeyRefused(str(refusal) if caller else NOT_VALID, caller, challenge) from None


def step_up_challenge(caller: Caller, needed: str) -> str:
    """Return the challenge that tells a client to ask the person for one more scope."""
    return _challenge(sorted({*caller.scopes, needed}), error="insufficient_scope")


def _challenge(wanted: list[str], error: str = "") -> str:
    """Return a WWW-Authenticate header that says where to sign in, and for which scopes.

    A first challenge names every scope, because many clients cannot ask for more later. The person
    narrows them on the consent page.
    """
    parameters = {
        "error": error,
        "resource_metadata": f"{settings.PUBLIC_URL}/.well-known/oauth-protected-resource/mcp",
        "scope": " ".join(wanted),
    }
    return "Bearer " + ", ".join(f'{name}="{text}"' for name, text in parameters.items() if text)


def _load_credential(digest: str) -> Credential | None:
    of_active_users = AccessToken.objects.select_related("user").filter(user__is_active=True)
    token = of_active_users.filter(token_checksum=digest).first()
    if token is None or token.resource != [tokens.resource_url()]:
        return None
    connection = Connection.objects.of(token.user).filter(client=token.application_id).first()
    if connection is None:
        return None
    caller, refusals = credential_of(connection.key, digest)
    restriction = Restriction.of(token.user, token.application_id)
    allowed = frozenset(restriction.narrow(tokens.allowed_scopes(allowances.of(token.user))))
    held = allowed & caller.scopes & set(token.scope.split())
    return Credential(
        replace(caller, scopes=held, could_be_granted=allowed - held),
        (
            *refusals,
            (company.lapses_at(token.user), company.SIGN_IN_AGAIN),
            (token.expires.timestamp(), EXPIRED),
        ),
    )
