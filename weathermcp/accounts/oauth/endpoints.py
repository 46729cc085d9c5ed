"""The routes that a client posts to: /register, /token and /revoke."""

import time
from typing import Any
from urllib.parse import urlencode

import orjson
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from oauth2_provider.models import AccessToken, Grant
from oauth2_provider.views import DynamicClientRegistrationView, RevokeTokenView, TokenView

from weathermcp.accounts.oauth import audience, clients, pruning, rewriting
from weathermcp.accounts.oauth.admission import OAuthRefusal, for_strangers
from weathermcp.accounts.oauth.configuration import GRANT_TYPES
from weathermcp.keys.models import digest_of

_CLIENT = ("client_id", "client_secret")
_FOR_A_TOKEN = ("grant_type", "code", "code_verifier", "redirect_uri", "refresh_token", "scope")


@for_strangers(per_minute=30)
def register(request: HttpRequest, body: bytes) -> HttpResponse:
    metadata = clients.narrowed(_object_in(body))
    uris = metadata.get("redirect_uris")
    if not (isinstance(uris, list) and uris):
        raise OAuthRefusal("invalid_redirect_uri", "redirect_uris must list at least one URI.")
    if not all(map(clients.is_safe_redirect, uris)):
        raise OAuthRefusal("invalid_redirect_uri", clients.REDIRECT_RULE)
    with transaction.atomic():
        narrowed = rewriting.as_post(request, orjson.dumps(metadata), "application/json")
        response: HttpResponse = DynamicClientRegistrationView.as_view()(narrowed)
        if response.status_code != 201:
            return response
        # The toolkit adds a token with which the client could rewrite what we have narrowed.
        client = orjson.loads(response.content)
        del client["registration_client_uri"]
        digest = digest_of(client.pop("registration_access_token"))
        AccessToken.objects.filter(token_checksum=digest).delete()
    pruning.make_room_for_clients()
    client |= {"client_id_issued_at": int(time.time()), "response_types": ["code"]}
    if "client_secret" in client:
        method = metadata.get("token_endpoint_auth_method", "client_secret_basic")
        client |= {"client_secret_expires_at": 0, "token_endpoint_auth_method": method}
    return JsonResponse(client, status=201)


@for_strangers(per_minute=120)
def token(request: HttpRequest, body: bytes) -> HttpResponse:
    sent = _form_in(request, body)
    form = rewriting.only([*_CLIENT, *_FOR_A_TOKEN], sent)
    if form.get("grant_type") not in GRANT_TYPES:
        problem = f"grant_type must be {' or '.join(GRANT_TYPES)}."
        raise OAuthRefusal("unsupported_grant_type", problem)
    if problem := audience.refusal_of(sent.getlist("resource")):
        raise OAuthRefusal("invalid_target", problem)
    if "code" in form:
        form["code"] = digest_of(form["code"])
    try:
        with transaction.atomic():  # A code is spent together with the making of its token.
            return _handed_to(TokenView, request, form)
    except Grant.DoesNotExist:  # Another request spent the code between two of the toolkit's reads.
        raise OAuthRefusal("invalid_grant", "The code has just been used.") from None


@for_strangers(per_minute=120)
def revoke(request: HttpRequest, body: bytes) -> HttpResponse:
    form = rewriting.only([*_CLIENT, "token", "token_type_hint"], _form_in(request, body))
    return _handed_to(RevokeTokenView, request, form)


def _handed_to(view: Any, request: HttpRequest, form: dict[str, str]) -> HttpResponse:
    response: HttpResponse = view.as_view()(rewriting.as_post(request, urlencode(form).encode()))
    response["Content-Type"] = "application/json"  # The toolkit leaves it out of some errors.
    return response


def _form_in(request: HttpRequest, body: bytes) -> QueryDict:
    if request.content_type != rewriting.FORM:
        raise OAuthRefusal("invalid_request", f"Send the parameters as {rewriting.FORM}.")
    return QueryDict(body)


def _object_in(body: bytes) -> dict[str, Any]:
    try:
        document = orjson.loads(body)
        orjson.dumps(document)  # orjson reads deeper nesting than it can write out again.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        document = None
    if not isinstance(document, dict):
        raise OAuthRefusal("invalid_client_metadata", "The body must be a JSON object, in UTF-8.")
    return document
