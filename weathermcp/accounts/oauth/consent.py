"""The consent page at /authorize, where a person allows or denies a client's request.

The form is posted back to the same URL, so the client's request is validated again in full, and
nothing depends on a hidden field.
"""

from typing import Any, cast
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect
from django.views.decorators.http import require_http_methods
from oauth2_provider.cimd import is_cimd_client_id
from oauth2_provider.exceptions import FatalClientError, OAuthToolkitError
from oauth2_provider.http import OAuth2ResponseRedirect
from oauth2_provider.oauth2_backends import get_oauthlib_core
from oauth2_provider.settings import oauth2_settings
from oauthlib.common import add_params_to_uri
from oauthlib.oauth2 import AccessDeniedError, InvalidClientIdError, MissingClientIdError
from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error

from weathermcp.accounts import connecting
from weathermcp.accounts.models import Restriction
from weathermcp.accounts.oauth import clients, request_filters, tokens
from weathermcp.accounts.sign_in import company
from weathermcp.audit import trail
from weathermcp.keys import allowances
from weathermcp.protocol.scopes import SCOPES, default_scopes_of_a_person

# `prompt` and `approval_prompt` are left out, since a client could skip the page with them.
_PARAMETERS = (
    *("client_id", "redirect_uri", "response_type", "state"),
    *("code_challenge", "code_challenge_method"),
)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@login_required
@csrf_protect
def authorize(request: HttpRequest) -> HttpResponse:
    asked = request_filters.as_get(request, request_filters.keep_only(_PARAMETERS, request.GET))
    try:
        _, credentials = get_oauthlib_core().validate_authorization_request(asked)
        return _show_or_submit(request, asked, credentials)
    except FatalClientError as fatal:  # The redirect URI cannot be trusted, so show a page.
        context = {"advice": _explain(fatal.oauthlib_error, asked)}
        return render(request, "accounts/cannot_connect.html", context, status=400)
    except OAuthToolkitError as wrapped:
        return _refuse(wrapped.oauthlib_error.redirect_uri, wrapped.oauthlib_error)


def _show_or_submit(
    request: HttpRequest, asked: HttpRequest, credentials: dict[str, Any]
) -> HttpResponse:
    person, client = cast(User, request.user), credentials.pop("request").client
    uri, state = credentials["redirect_uri"], credentials["state"]
    if problem := tokens.resource_error(request.GET.getlist("resource")):
        return _refuse(uri, CustomOAuth2Error("invalid_target", problem, state=state))
    if request.method == "POST" and "allow" not in request.POST:
        return _refuse(uri, AccessDeniedError("The person said no.", state=state))

    if company.has_lapsed(person):
        return redirect_to_login(request.get_full_path(), "company_reauthenticate")

    restriction = Restriction.of(person, client.pk)
    requested = request.GET.get("scope", "").split()
    wanted = [name for name in tokens.connectable_scopes() if name in requested]
    allowed = restriction.narrow(tokens.allowed_scopes(allowances.of(person)))
    offered = [name for name in allowed if name in wanted or not wanted]
    granted = [name for name in offered if name in request.POST.getlist("scopes")]
    destination = clients.destination_of(uri)
    name = client.name or destination
    if granted:
        with transaction.atomic(), trail.acting_as(person.get_username(), via="console"):
            locked = allowances.lock(person.pk)
            # The user was deleted or got a new password during this request, which ends the
            # session.
            if not locked or locked.password != person.password:
                return redirect_to_login(request.get_full_path())
            if not connecting.refusal_reason(locked, client):
                connecting.connect(person, client, granted, name=name, destination=destination)
                granted += [tokens.OFFLINE_ACCESS] if tokens.OFFLINE_ACCESS in requested else []
                credentials |= {"client": client, "resource": [tokens.resource_url()]}
                location, *_ = get_oauthlib_core().create_authorization_response(
                    asked, granted, credentials, allow=True
                )
                return _redirect(location)

    ticked = wanted or default_scopes_of_a_person()
    context = {
        "client_name": client.name,
        "publisher": is_cimd_client_id(client.client_id) and urlsplit(client.client_id).hostname,
        "destination": destination,
        "is_local": clients.is_loopback(uri) or not uri.lower().startswith("https:"),
        "offered": [(SCOPES[name], name in ticked) for name in offered],
        "withheld": [name for name in wanted if name not in offered],
        "obstacle": connecting.refusal_reason(person, client),
        "restriction": restriction,
        "nothing_ticked": request.method == "POST" and not granted,
    }
    return render(request, "accounts/consent.html", context)


def _explain(error: Exception, asked: HttpRequest) -> str:
    if not isinstance(error, InvalidClientIdError | MissingClientIdError):
        return (
            "The app wants your answer sent to an address that it has not registered. "
            "Remove this server from the app, and add it again."
        )
    if is_cimd_client_id(asked.GET.get("client_id")):
        return (
            "The app's description could not be downloaded, or is not valid. Try again in a "
            "minute. The server's log has the reason."
        )
    return "This server does not know the app. Remove this server from the app, and add it again."


def _refuse(uri: str, error: Any) -> HttpResponse:
    """Redirect to the client with an error.

    The toolkit sends `iss` only with a code, but ChatGPT requires it with an error too.
    """
    return _redirect(add_params_to_uri(uri, [*error.twotuples, ("iss", settings.PUBLIC_URL)]))


def _redirect(uri: str) -> HttpResponse:
    response: HttpResponse = OAuth2ResponseRedirect(
        uri, oauth2_settings.ALLOWED_REDIRECT_URI_SCHEMES
    )
    return response
