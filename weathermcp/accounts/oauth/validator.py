"""What we check besides the toolkit, as oauthlib works through a request."""

import re
from contextlib import suppress
from typing import Any

from django.db import DataError, transaction
from oauth2_provider.models import AccessToken, Grant, RefreshToken
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.oauth2 import InvalidGrantError, InvalidRequestError

from weathermcp.accounts.models import Connection
from weathermcp.accounts.oauth import audience, clients
from weathermcp.keys import allowances
from weathermcp.keys.issuing import digest_of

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
        """The toolkit would refuse the `plain` method only after the person had consented."""
        if request.response_type and not (
            request.code_challenge_method == "S256"
            and _S256_CHALLENGE.fullmatch(request.code_challenge or "")
        ):
            problem = "Send a code_challenge, made with the code_challenge_method S256."
            raise InvalidRequestError(problem, request=request)
        return True

    def save_authorization_code(self, client_id: str, code: dict[str, str], request: Any) -> None:
        """As a digest, like the tokens. The token route looks for the digest."""
        super().save_authorization_code(client_id, {"code": digest_of(code["code"])}, request)

    def authenticate_client(self, request: Any) -> bool:
        with suppress(ValueError, DataError):  # A Basic header can hold any bytes.
            return bool(super().authenticate_client(request))
        return False

    def is_within_original_scope(self, wanted: list[str], refresh_token: str, request: Any) -> bool:
        """Some clients refresh with all that they first asked for. They keep what was granted."""
        granted = self.get_original_scopes(refresh_token, request).split()
        request.scopes = [name for name in wanted if name in granted]
        return bool(request.scopes)

    @transaction.atomic
    def save_bearer_token(self, token: dict[str, Any], request: Any) -> None:
        """With the person locked, no code is spent twice and no token outlives its connection."""
        person = allowances.lock(request.user.pk)
        if request.grant_type == "refresh_token":
            source = RefreshToken.objects.filter(pk=request.refresh_token_instance.pk, revoked=None)
        else:
            source = Grant.objects.filter(code=request.code)
        if not (
            person
            and person.is_active
            and Connection.objects.of(person).not_ended().filter(client=request.client).exists()
            and list(source.values_list("resource", flat=True)) == [[audience.resource()]]
        ):
            raise InvalidGrantError("Connect again, and sign in.", request=request)
        super().save_bearer_token(token, request)

    @transaction.atomic
    def revoke_token(self, token: str, token_type_hint: str | None, request: Any) -> None:
        """The person is locked first, or this could deadlock with their deactivation."""
        for model in (AccessToken, RefreshToken):
            if found := model.objects.filter(token_checksum=digest_of(token)).first():
                allowances.lock(found.user_id)
        super().revoke_token(token, token_type_hint, request)
