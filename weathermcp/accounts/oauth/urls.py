"""The routes are at the root, where clients that read no metadata look for them."""

from collections.abc import Callable
from typing import Any

from corsheaders.middleware import CorsMiddleware
from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from oauth2_provider.views import OAuthProtectedResourceMetadataView, OAuthServerMetadataView

from weathermcp.accounts.oauth import consent, endpoints, scopes

View = Callable[..., HttpResponseBase]


class ResourceMetadataView(OAuthProtectedResourceMetadataView):  # type: ignore[misc]
    def get_scopes_supported(self) -> list[str]:
        return scopes.connectable()  # `offline_access` is not a scope of the resource.


@csrf_exempt
def absent(request: HttpRequest, **_: Any) -> HttpResponseBase:
    """In JSON, since clients try to parse whatever these addresses give."""
    advice = "There is nothing at this address."
    if not settings.OAUTH_ENABLED:
        advice = "OAuth is off on this server. Ask its admin for an API key."
    return JsonResponse({"error": "not_found", "error_description": advice}, status=404)


def for_clients(view: View) -> View:
    """Open to the origins that may call /mcp. It reads no cookie, so it needs no CSRF token."""
    with_cors = CorsMiddleware(
        lambda request: (view if settings.OAUTH_ENABLED else absent)(request)
    )
    return csrf_exempt(lambda request: with_cors(request))  # type: ignore[return-value]


@csrf_exempt  # The page checks for itself, so that with OAuth off a POST gets the 404 too.
def authorize(request: HttpRequest) -> HttpResponseBase:
    response = consent.authorize(request) if settings.OAUTH_ENABLED else absent(request)
    # A client that opens this page in a popup has to hear back from it.
    response["Cross-Origin-Opener-Policy"] = "unsafe-none"
    return response


# The toolkit looks these names up.
app_name = "oauth2_provider"
urlpatterns = [
    path("authorize", authorize, name="authorize"),
    path("token", for_clients(require_POST(endpoints.token)), name="token"),
    path("revoke", for_clients(require_POST(endpoints.revoke)), name="revoke-token"),
    path("register", for_clients(require_POST(endpoints.register)), name="dcr-register"),
    path("register/<client_id>", absent, name="dcr-register-management"),
    re_path(
        r"^\.well-known/oauth-protected-resource(?:/mcp)?/?$",
        for_clients(ResourceMetadataView.as_view()),
    ),
    re_path(
        r"^\.well-known/oauth-authorization-server/?$",
        for_clients(OAuthServerMetadataView.as_view()),
    ),
    re_path(r"^\.well-known/", for_clients(absent)),
]
