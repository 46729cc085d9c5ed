"""The sign-in URLs under /accounts/, and the views that differ from django-allauth's.

Only the allauth pages listed here exist. There is no sign-up, and no page that needs mail.
"""

from collections.abc import Callable
from typing import Any

from allauth.account import forms, views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache

View = Callable[[HttpRequest], HttpResponse]

_CODES = "weathermcp.accounts.sign_in.second_factor_views"
_OIDC = "weathermcp.accounts.sign_in.oidc"
_RECOVERY = "allauth.mfa.recovery_codes.views"

# The pages that a person can pass through on the way to the consent page.
POPUP_PAGES = {
    "account_login",
    "account_logout",
    "company_login",
    "company_callback",
    "company_reauthenticate",
    "mfa_authenticate",
}


class SignInForm(forms.LoginForm):  # type: ignore[misc]
    def clean_login(self) -> str:
        """Normalize the name as the console's form does, so that both count the same failures."""
        typed: str = super().clean_login()
        return User.normalize_username(typed)


class SignInView(views.LoginView):  # type: ignore[misc]
    form_class = SignInForm

    def _redirect_to_pending_stage(self, request: HttpRequest, stage: Any) -> None:
        """Start again. Resuming a sign-in that stopped at the code would use its old `next`."""


@login_required
def change_password(request: HttpRequest) -> HttpResponse:
    """Refuse a company sign-in user, whose password would work after they left the company."""
    if not request.user.has_usable_password():  # type: ignore[union-attr]
        return render(request, "account/no_password.html", status=403)
    response: HttpResponse = views.password_change(request)
    return response


def allow_popup_opener(view: View) -> View:
    """Middleware that lets an MCP client keep its link to the popup in which a person signs in.

    Django's default Cross-Origin-Opener-Policy would cut that link. A view decorator would not do,
    because redirects and error pages need the header too.
    """

    def with_the_policy(request: HttpRequest) -> HttpResponse:
        response = view(request)
        if request.resolver_match and request.resolver_match.view_name in POPUP_PAGES:
            response["Cross-Origin-Opener-Policy"] = "unsafe-none"
        return response

    return with_the_policy


def _lazy(name: str) -> View:
    """Import a view at its first request, since it loads libraries that few processes need."""

    @never_cache
    def view(request: HttpRequest) -> HttpResponse:
        imported: View = import_string(name)
        return imported(request)

    return view


def _private(name: str) -> View:
    return login_required(_lazy(name))


urlpatterns = [
    path("login/", SignInView.as_view(), name="account_login"),
    path("logout/", views.logout, name="account_logout"),
    path("password/change/", change_password, name="account_change_password"),
    path("reauthenticate/", views.reauthenticate, name="account_reauthenticate"),
    path("oidc/company/login/", _lazy(f"{_OIDC}.start"), name="company_login"),
    path("oidc/company/login/callback/", _lazy(f"{_OIDC}.finish"), name="company_callback"),
    path("oidc/company/again/", _private(f"{_OIDC}.again"), name="company_reauthenticate"),
    path("2fa/", _private("allauth.mfa.base.views.index"), name="mfa_index"),
    path("2fa/authenticate/", _lazy(f"{_CODES}.enter_code"), name="mfa_authenticate"),
    path(
        "2fa/reauthenticate/",
        _private("allauth.mfa.base.views.reauthenticate"),
        name="mfa_reauthenticate",
    ),
    path("2fa/totp/activate/", _private(f"{_CODES}.set_up"), name="mfa_activate_totp"),
    path(
        "2fa/totp/deactivate/",
        _private("allauth.mfa.totp.views.deactivate_totp"),
        name="mfa_deactivate_totp",
    ),
    path(
        "2fa/recovery-codes/",
        _private(f"{_RECOVERY}.view_recovery_codes"),
        name="mfa_view_recovery_codes",
    ),
    path(
        "2fa/recovery-codes/generate/",
        _private(f"{_RECOVERY}.generate_recovery_codes"),
        name="mfa_generate_recovery_codes",
    ),
    path(
        "2fa/recovery-codes/download/",
        _private(f"{_RECOVERY}.download_recovery_codes"),
        name="mfa_download_recovery_codes",
    ),
]
