"""Our additions to django-oauth-toolkit's validator, which oauthlib calls during each request.

A refresh token works once, and is replaced by a successor. All the refresh tokens that descend from
one consent form a token family.
"""

import re
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import DataError, transaction
from django.utils import timezone
from oauth2_provider.models import Grant, RefreshToken
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.oauth2 import InvalidGrantError, InvalidRequestError

from weathermcp.accounts import connecting
from weathermcp.accounts.models import Connection
from weathermcp.accounts.oauth import clients, tokens
from weathermcp.accounts.sign_in import company
from weathermcp.audit import trail
from weathermcp.keys import allowances
from weathermcp.keys.models import digest_of

# How long a used refresh token still works, since a client's processes may refresh together.
REUSE_GRACE = timedelta(seconds=60)

_S256_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")


class Validator(OAuth2Validator):  # type: ignore[misc]
    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Any) -> bool:
        is_safe = clients.is_safe_redirect(redirect_uri)
        return is_safe and super().validate_redirect_uri(client_id, redirect_uri, request)

    def validate_response_type(
        self, client_id: str, response_type: str, client: Any, request: Any
    ) -> bool:
        return response_type == "code" and client.allows_grant_type(client.GRANT_AUTHORIZATION_CODE)

    def is_pkce_required(self, client_id: str, request: Any) -> bool:
        """Require S256 here. The toolkit would refuse `plain` only after the person consents."""
        if request.response_type and not (
            request.code_challenge_method == "S256"
            and _S256_CHALLENGE.fullmatch(request.code_challenge or "")
        ):
            problem = "Send a code_challenge, made with the code_challenge_method S256."
            raise InvalidRequestError(problem, request=request)
        return True

    def save_authorization_code(self, client_id: str, code: dict[str, str], request: Any) -> None:
        """Store only the code's digest, as for tokens. The /token view looks the digest up."""
        super().save_authorization_code(client_id, {"code": digest_of(code["code"])}, request)

    def authenticate_client(self, request: Any) -> bool:
        with suppress(ValueError, DataError):  # A Basic header can hold any bytes.
            return bool(super().authenticate_client(request))
        return False

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Any) -> bool:
        """Accept a live refresh token, or one that was first used within `REUSE_GRACE`.

        The toolkit's own grace period is not used: it repeats the first reply, so it has to store
        tokens in clear. The /token view's transaction keeps the person locked until the new tokens
        are saved.
        """
        sent = RefreshToken.objects.filter(
            token_checksum=digest_of(refresh_token), application=client
        )
        if found := sent.first():
            allowances.lock(found.user_id)
        # Read it again, since whoever held the lock may have used the token.
        if not (token := sent.first()):
            return False
        if not token.revoked:
            return bool(super().validate_refresh_token(refresh_token, client, request))
        family = RefreshToken.objects.filter(token_family=token.token_family, revoked=None)
        if not (
            successor := family.select_related("access_token").exclude(access_token=None).last()
        ):
            return False
        if timezone.now() - token.revoked > REUSE_GRACE:
            _end_connection_for_reuse(token)
            return False
        request.user, request.refresh_token_instance = token.user, successor
        return True

    def is_within_original_scope(self, wanted: list[str], refresh_token: str, request: Any) -> bool:
        """Drop the scopes that were not granted: some clients ask for them at each refresh."""
        granted = self.get_original_scopes(refresh_token, request).split()
        request.scopes = [name for name in wanted if name in granted]
        return bool(request.scopes)

    @transaction.atomic
    def save_bearer_token(self, token: dict[str, Any], request: Any) -> None:
        """Save under the person's lock, so no code works twice or after its connection ends."""
        person = allowances.lock(request.user.pk)
        if request.grant_type == "refresh_token":
            source = RefreshToken.objects.filter(pk=request.refresh_token_instance.pk, revoked=None)
        else:
            source = Grant.objects.filter(code=request.code)
        if not (
            person
            and person.is_active
            and Connection.objects.of(person).not_ended().filter(client=request.client).exists()
            and list(source.values_list("resource", flat=True)) == [[tokens.resource_url()]]
        ):
            raise InvalidGrantError("Connect again, and sign in.", request=request)
        if company.has_lapsed(person):
            raise InvalidGrantError(company.SIGN_IN_AGAIN, request=request)
        if request.grant_type == "refresh_token" and _is_a_second_use(request):
            self._save_beside_the_successor(token, request)
        else:
            super().save_bearer_token(token, request)

    def _save_beside_the_successor(self, token: dict[str, Any], request: Any) -> None:
        """Add the new tokens to the family, and leave those of the first use working."""
        successor, request.refresh_token_instance = request.refresh_token_instance, None
        request.resource = successor.resource
        super().save_bearer_token(token, request)
        saved = RefreshToken.objects.filter(token_checksum=digest_of(token["refresh_token"]))
        saved.update(token_family=successor.token_family)

    @transaction.atomic
    def revoke_token(self, token: str, token_type_hint: str | None, request: Any) -> None:
        """Revoke the whole family, or a revoked refresh token would work in the grace period."""
        digest = digest_of(token)
        live = RefreshToken.objects.filter(application=request.client, revoked=None)
        for field in ("token_checksum", "access_token__token_checksum"):
            if found := live.filter(**{field: digest}).first():
                # Lock the person first, or this could deadlock with a deactivation.
                allowances.lock(found.user_id)
                RefreshToken.revoke_family(found.token_family)
        super().revoke_token(token, token_type_hint, request)


def _is_a_second_use(request: Any) -> bool:
    return bool(request.refresh_token_instance.token_checksum != digest_of(request.refresh_token))


def _end_connection_for_reuse(token: RefreshToken) -> None:
    """End the connection: two parties have held this token, and either could be the thief."""
    unrevoked = Connection.objects.of(token.user).not_revoked()
    if connection := unrevoked.filter(client=token.application_id).first():
        reason = (
            f"A refresh token that was spent on {token.revoked:%Y-%m-%d at %H:%M:%S} UTC "
            "was used again. Someone may have copied it."
        )
        with trail.acting_as("the server", via="cli"):
            connecting.end(connection)
            trail.note(connection.key, "refresh token reused", {"reason": (None, reason)})
