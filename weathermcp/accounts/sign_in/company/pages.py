"""The views that send a person to the company's provider, and take them back from it."""

from collections.abc import Callable
from typing import Any

import requests
import structlog
from allauth.account.utils import get_next_redirect_url, passthrough_next_redirect_url
from allauth.core import ratelimit
from allauth.socialaccount.internal import statekit
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.conf import settings
from django.core.exceptions import DisallowedRedirect
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from weathermcp.accounts.sign_in import sessions
from weathermcp.accounts.sign_in.company.admission import NotLetIn
from weathermcp.accounts.sign_in.company.provider import CompanyProvider
from weathermcp.core.deadline import Deadline

WAIT_SECONDS = 10.0  # For all that one page asks of the provider.
NO_ANSWER = "Your company's sign-in service did not answer. Try again later."
BAD_ANSWER = (
    "Your company's sign-in service refused this server, or gave an answer that it cannot use. "
    "The server's log has the details."
)
_UNREACHABLE = (TimeoutError, requests.Timeout, requests.ConnectionError)
_REFUSED = (OAuth2Error, requests.RequestException, DisallowedRedirect)
# allauth takes the shape of each reply on trust.
_MISSHAPEN = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

log = structlog.get_logger()


def start(request: HttpRequest) -> HttpResponse:
    """allauth's own view would let the query connect accounts, or add scopes."""
    provider = _provider(request)
    if request.method != "POST":
        return redirect(passthrough_next_redirect_url(request, reverse("account_login"), "next"))
    if not ratelimit.consume(request, action="company_login"):
        return render(request, "429.html", status=429)
    sessions.keep_briefly(request)
    next_url = get_next_redirect_url(request)
    return _explaining_failure(
        request, next_url, lambda: provider.redirect(request, "login", next_url)
    )


def finish(request: HttpRequest) -> HttpResponse:
    view = OAuth2CallbackView.adapter_view(_provider(request).get_oauth2_adapter(request))
    state, *_ = statekit.get_states(request).get(request.GET.get("state"), [{}])
    return _explaining_failure(request, state.get("next"), lambda: view(request))


def again(request: HttpRequest) -> HttpResponse:
    """In place of asking for the password, for someone who has none."""
    return render(request, "socialaccount/again.html", {"next": get_next_redirect_url(request)})


def _provider(request: HttpRequest) -> CompanyProvider:
    if not settings.OIDC_ISSUER:
        raise Http404
    return CompanyProvider(request)


def _explaining_failure(
    request: HttpRequest, next_url: str | None, step: Callable[[], Any]
) -> HttpResponse:
    try:
        with Deadline.after(WAIT_SECONDS):
            response: HttpResponse = step()
            return response
    except NotLetIn as refusal:
        advice, status = str(refusal), refusal.status
        log.info("company sign-in refused", reason=advice)
    except (*_UNREACHABLE, *_REFUSED, *_MISSHAPEN) as error:
        advice, status = (NO_ANSWER, 504) if isinstance(error, _UNREACHABLE) else (BAD_ANSWER, 502)
        # Only its kind, since its text may quote a reply that holds tokens.
        log.warning("company sign-in failed", reason=type(error.__cause__ or error).__name__)
    context = {"advice": advice, "next": next_url}
    return render(request, "socialaccount/refused.html", context, status=status)
