"""The OAuth endpoints and their URLs: registration, tokens, revocation and discovery.

They are at the site's root, where a client that reads no metadata looks for them.
"""

import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import orjson
from corsheaders.middleware import CorsMiddleware
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, QueryDict
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from oauth2_provider.models import AccessToken, Grant
from oauth2_provider.views import (
    DynamicClientRegistrationView,
    OAuthProtectedResourceMetadataView,
    OAuthServerMetadataView,
    RevokeTokenView,
    TokenView,
)

from weathermcp.accounts.oauth import clients, consent, request_filters, tokens
from weathermcp.accounts.oauth.configuration import GRANT_TYPES
from weathermcp.accounts.oauth.request_filters import OAuthError, public_endpoint
from weathermcp.keys.models import digest_of

_CLIENT_PARAMETERS = ("client_id", "client_secret")
_TOKEN_PARAMETERS = (
    "grant_type",
    "code",
    "code_verifier",
    "redirect_uri",
    "refresh_token",
    "scope",
)

View = Callable[..., HttpResponseBase]


@public_endpoint(per_minute=30)
def register(request: HttpRequest, body: bytes) -> HttpResponse:
    metadata = clients.sanitize_metadata(_parse_json_object(body))
    uris = metadata.get("redirect_uris")
    if not (isinstance(uris, list) and uris):
        problem = f"redirect_uris must list at least one usable URI. {clients.redirect_rule()}"
        raise OAuthError("invalid_redirect_uri", problem)
    with transaction.atomic():
        sanitized = request_filters.as_post(request, orjson.dumps(metadata), "application/json")
        response: HttpResponse = DynamicClientRegistrationView.as_view()(sanitized)
        if response.status_code != 201:
            return response
        # The toolkit issues a management token, with which the client could rewrite the sanitized
        # metadata. Delete it.
        client = orjson.loads(response.content)
        del client["registration_client_uri"]
        digest = digest_of(client.pop("registration_access_token"))
        AccessToken.objects.filter(token_checksum=digest).delete()
    clients.evict_surplus_clients()
    client |= {"client_id_issued_at": int(time.time()), "response_types": ["code"]}
    if "client_secret" in client:
        method = metadata.get("token_endpoint_auth_method", "client_secret_basic")
        client |= {"client_secret_expires_at": 0, "token_endpoint_auth_method": method}
    return JsonResponse(client, status=201)


@public_endpoint(per_minute=120)
def token(request: HttpRequest, body: bytes) -> HttpResponse:
    sent = _parse_form(request, body)
    form = request_filters.keep_only([*_CLIENT_PARAMETERS, *_TOKEN_PARAMETERS], sent)
    if form.get("grant_type") not in GRANT_TYPES:
        problem = f"grant_type must be {' or '.join(GRANT_TYPES)}."
        raise OAuthError("unsupported_grant_type", problem)
    if problem := tokens.resource_error(sent.getlist("resource")):
        raise OAuthError("invalid_target", problem)
    if "code" in form:
        form["code"] = digest_of(form["code"])
    try:
        with transaction.atomic():  # Deleting the code and creating its token must commit together.
            return _call_toolkit(TokenView, request, form)
    except Grant.DoesNotExist:  # Another request used the code between two of the toolkit's reads.
        raise OAuthError("invalid_grant", "The code has just been used.") from None


@public_endpoint(per_minute=120)
def revoke(request: HttpRequest, body: bytes) -> HttpResponse:
    form = request_filters.keep_only(
        [*_CLIENT_PARAMETERS, "token", "token_type_hint"], _parse_form(request, body)
    )
    return _call_toolkit(RevokeTokenView, request, form)


def _call_toolkit(view: Any, request: HttpRequest, form: dict[str, str]) -> HttpResponse:
    response: HttpResponse = view.as_view()(
        request_filters.as_post(request, urlencode(form).encode())
    )
    response["Content-Type"] = "application/json"  # The toolkit omits this header from some errors.
    return response


def _parse_form(request: HttpRequest, body: bytes) -> QueryDict:
    if request.content_type != request_filters.FORM:
        raise OAuthError("invalid_request", f"Send the parameters as {request_filters.FORM}.")
    return QueryDict(body)


def _parse_json_object(body: bytes) -> dict[str, Any]:
    try:
        document = orjson.loads(body)
        orjson.dumps(document)  # orjson reads deeper nesting than it can write out again.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        document = None
    if not isinstance(document, dict):
        raise OAuthError("invalid_client_metadata", "The body must be a JSON object, in UTF-8.")
    return document


class ResourceMetadataView(OAuthProtectedResourceMetadataView):  # type: ignore[misc]
    def get_scopes_supported(self) -> list[str]:
        return tokens.connectable_scopes()  # `offline_access` is not a scope of the resource.


@csrf_exempt
def not_found(request: HttpRequest, **_: Any) -> HttpResponseBase:
    """Reply 404 in JSON, since clients try to parse whatever these URLs return."""
    advice = "There is nothing at this address."
    if not settings.OAUTH_ENABLED:
        advice = "OAuth is off on this server. Ask its admin for an API key."
    return JsonResponse({"error": "not_found", "error_description": advice}, status=404)


def client_route(view: View) -> View:
    """Open a view to the origins that may call /mcp, or reply 404 while OAuth is off.

    The view reads no cookie, so it needs no CSRF token.
    """
    with_cors = CorsMiddleware(
        lambda request: (view if settings.OAUTH_ENABLED else not_found)(request)
    )
    return csrf_exempt(lambda request: with_cors(request))  # type: ignore[return-value]


# `consent.authorize` checks the CSRF token itself, so that with OAuth off a POST gets the 404 too.
@csrf_exempt
def authorize(request: HttpRequest) -> HttpResponseBase:
    response = consent.authorize(request) if settings.OAUTH_ENABLED else not_found(request)
    # A client that opens this page in a popup needs `window.opener` to receive the result.
    response["Cross-Origin-Opener-Policy"] = "unsafe-none"
    return response


# The toolkit reverses these URL names, in this namespace.
app_name = "oauth2_provider"
urlpatterns = [
    path("authorize", authorize, name="authorize"),
    path("token", client_route(require_POST(token)), name="token"),
    path("revoke", client_route(require_POST(revoke)), name="revoke-token"),
    path("register", client_route(require_POST(register)), name="dcr-register"),
    path("register/<client_id>", not_found, name="dcr-register-management"),
    re_path(
        r"^\.well-known/oauth-protected-resource(?:/mcp)?/?$",
        client_route(ResourceMetadataView.as_view()),
    ),
    re_path(
        r"^\.well-known/oauth-authorization-server/?$",
        client_route(OAuthServerMetadataView.as_view()),
    ),
    re_path(r"^\.well-known/", client_route(not_found)),
]
