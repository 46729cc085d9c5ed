"""Only these of allauth's pages exist. There is no sign-up, and nothing that needs mail."""

from collections.abc import Callable

from allauth.account import views as account
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.module_loading import import_string
from django.views.decorators.cache import never_cache

from weathermcp.accounts.sign_in import password_pages

View = Callable[[HttpRequest], HttpResponse]


def _lazy(name: str) -> View:
    """Import the view at its first request: it brings in libraries that few processes need."""

    @never_cache
    def view(request: HttpRequest) -> HttpResponse:
        imported: View = import_string(name)
        return imported(request)

    return view


def _private(name: str) -> View:
    return login_required(_lazy(name))


_CODES = "weathermcp.accounts.sign_in.code_pages"
_COMPANY = "weathermcp.accounts.sign_in.company.pages"
_RECOVERY = "allauth.mfa.recovery_codes.views"

urlpatterns = [
    path("login/", password_pages.SignInPage.as_view(), name="account_login"),
    path("logout/", account.logout, name="account_logout"),
    path("password/change/", password_pages.change_password, name="account_change_password"),
    path("reauthenticate/", account.reauthenticate, name="account_reauthenticate"),
    path("oidc/company/login/", _lazy(f"{_COMPANY}.start"), name="company_login"),
    path("oidc/company/login/callback/", _lazy(f"{_COMPANY}.finish"), name="company_callback"),
    path("oidc/company/again/", _private(f"{_COMPANY}.again"), name="company_reauthenticate"),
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
