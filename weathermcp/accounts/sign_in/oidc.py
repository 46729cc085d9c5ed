"""Company sign-in over OpenID Connect: the HTTP session, allauth's provider, and the views.

It imports requests and PyJWT, so it is loaded only when someone uses company sign-in.
"""

import io
from collections.abc import Callable
from typing import Any

import requests
import structlog
from allauth.account.utils import get_next_redirect_url, passthrough_next_redirect_url
from allauth.core import ratelimit
from allauth.socialaccount.internal import statekit
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialLogin
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.core.exceptions import DisallowedRedirect
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from requests.adapters import BaseAdapter

from weathermcp.accounts.sign_in import company, sessions
from weathermcp.accounts.sign_in.company import SignInRefused
from weathermcp.core.deadline import Deadline, seconds_left
from weathermcp.core.limiter import Limiter
from weathermcp.storage import connections
from weathermcp.upstream import transport
from weathermcp.upstream.errors import Busy, UpstreamError
from weathermcp.upstream.http_client import stays_in_origin

# The most calls to the provider at once. It is half the number of form posts that a process handles
# at once, so that a hanging provider cannot block password sign-in.
MAX_CALLS = 16

log = structlog.get_logger()
_calls = Limiter(MAX_CALLS)

WAIT_SECONDS = 10.0  # The total time that one view may wait for the provider.
NO_ANSWER = (
    "Your company's sign-in service did not answer. Try again later. "
    "The server's log has the reason."
)
BAD_ANSWER = (
    "Your company's sign-in service refused this server, or gave an answer that it cannot use. "
    "The server's log has the details."
)
_REFUSED = (OAuth2Error, requests.RequestException, DisallowedRedirect)
# allauth does not validate the provider's replies, so a malformed one raises any of these.
_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


class TransportAdapter(BaseAdapter):
    """Sends what allauth asks of requests through our transport, for its proxies and trust."""

    def send(self, request: Any, *args: Any, **options: Any) -> requests.Response:
        body = request.body.encode() if isinstance(request.body, str) else request.body
        outgoing = transport.Request("", headers=request.headers, method=request.method, body=body)
        seconds = seconds_left()
        if not seconds or not _calls.acquire():
            raise Busy("too many sign-ins are waiting for it, or no time was left to ask it")
        try:
            connections.release()
            reply = transport.send(request.url, outgoing, seconds)
        finally:
            _calls.release()
        response = requests.Response()
        response.request, response.url = request, request.url
        response.status_code, response.raw = reply.status, io.BytesIO(reply.body)
        response.headers.update(reply.headers)
        if not response.ok:
            log.warning("company sign-in: provider refused", url=request.url, status=reply.status)
        return response

    def close(self) -> None:
        """Do nothing, since the transport keeps the connections."""


class ProviderSession(requests.Session):
    """The HTTP session with which allauth calls the provider."""

    def __init__(self) -> None:
        super().__init__()
        self.trust_env = False
        self.headers.clear()  # The transport has its own, and knows which encodings it can read.
        for scheme in ("http://", "https://"):
            self.mount(scheme, TransportAdapter())

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        """Refuse a redirect that would send the client secret, a code or a token to another origin.

        A request for a public document may be redirected to another host, but only over https.
        """
        sent, target = response.request, prepared_request.url
        is_public = not sent.body and "Authorization" not in sent.headers
        if not (stays_in_origin(sent.url, target) or (is_public and target.startswith("https://"))):
            log.warning("company sign-in: unsafe redirect refused", url=sent.url)
            raise requests.RequestException
        super().rebuild_auth(prepared_request, response)


class CompanyOAuth2Adapter(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_callback_url(self, request: HttpRequest, app: Any) -> str:
        return request.build_absolute_uri(settings.PUBLIC_URL + reverse("company_callback"))

    def _fetch_user_info(self, access_token: str) -> Any:
        # A provider need not have this endpoint.
        has_endpoint = "userinfo_endpoint" in self.openid_config
        return super()._fetch_user_info(access_token) if has_endpoint else {}


class CompanyProvider(OpenIDConnectProvider):  # type: ignore[misc]
    """allauth's OpenID Connect provider, configured from our settings."""

    oauth2_adapter_class = CompanyOAuth2Adapter

    def __init__(self, request: HttpRequest) -> None:
        app = SocialApp(
            provider=self.id,
            provider_id="company",
            name="Company",
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings={
                "server_url": f"{settings.OIDC_ISSUER}/.well-known/openid-configuration",
                "oauth_pkce_enabled": True,
                "scope": ["openid", "email"],
            },
        )
        super().__init__(request, app)

    def sociallogin_from_response(self, request: HttpRequest, response: dict[str, Any]) -> Any:
        """Check the provider's claims. Every sign-in passes here before any user is looked up."""
        # allauth has checked the ID token's issuer, audience and expiry, if there was one.
        token, profile = response["id_token"], response["userinfo"]
        subject = token["sub"]
        if not (isinstance(subject, str) and subject) or (profile and profile["sub"] != subject):
            raise ValueError("The ID token and the user info must name one subject.")
        # `email` and `email_verified` must come from the same document.
        is_in_profile = "email_verified" in profile or "email" not in token
        address = company.allowed_address(profile if is_in_profile else token)
        account = SocialAccount(
            provider=self.sub_id,
            uid=company.identity_of(subject),
            extra_data={"iss": settings.OIDC_ISSUER, "email": address},
        )
        return SocialLogin(user=company.new_user(address), account=account, provider=self)


def start(request: HttpRequest) -> HttpResponse:
    """Redirect to the provider. allauth's view would let the query link accounts or add scopes."""
    provider = _provider(request)
    if request.method != "POST":
        return redirect(passthrough_next_redirect_url(request, reverse("account_login"), "next"))
    if not ratelimit.consume(request, action="company_login"):
        return render(request, "429.html", status=429)
    sessions.shorten_if_anonymous(request)
    next_url = get_next_redirect_url(request)
    return _with_error_page(
        request, next_url, lambda: provider.redirect(request, "login", next_url)
    )


def finish(request: HttpRequest) -> HttpResponse:
    """Handle the redirect back from the provider."""
    view = OAuth2CallbackView.adapter_view(_provider(request).get_oauth2_adapter(request))
    state, *_ = statekit.get_states(request).get(request.GET.get("state"), [{}])
    return _with_error_page(request, state.get("next"), lambda: view(request))


def again(request: HttpRequest) -> HttpResponse:
    """Ask a person who has no password to confirm who they are by signing in again."""
    return render(request, "socialaccount/again.html", {"next": get_next_redirect_url(request)})


def _provider(request: HttpRequest) -> CompanyProvider:
    if not settings.OIDC_ISSUER:
        raise Http404
    return CompanyProvider(request)


def _with_error_page(
    request: HttpRequest, next_url: str | None, step: Callable[[], Any]
) -> HttpResponse:
    try:
        with Deadline.after(WAIT_SECONDS):
            response: HttpResponse = step()
            return response
    except SignInRefused as refusal:
        advice, status = str(refusal), refusal.status
        log.info("company sign-in refused", reason=advice)
    except UpstreamError as error:
        advice, status = NO_ANSWER, 504
        log.warning("company sign-in failed", reason=str(error))
    except (*_REFUSED, *_MALFORMED) as error:
        advice, status = BAD_ANSWER, 502
        # Log only the type, since the message may quote a reply that holds tokens.
        log.warning("company sign-in failed", reason=type(error.__cause__ or error).__name__)
    context = {"advice": advice, "next": next_url}
    return render(request, "socialaccount/refused.html", context, status=status)
