"""Where company sign-in differs from django-allauth's defaults."""

from typing import Any

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.base.constants import AuthError
from django.db import IntegrityError, transaction
from django.http import HttpRequest

from weathermcp.accounts.models import Connection
from weathermcp.accounts.sign_in.company import admission
from weathermcp.accounts.sign_in.company.admission import NotLetIn
from weathermcp.audit import trail
from weathermcp.keys.authentication import known_credentials


class CompanyRules(DefaultSocialAccountAdapter):  # type: ignore[misc]
    # Imports are late: every process loads this class, and few need the HTTP and JWT libraries.

    def get_provider(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        from weathermcp.accounts.sign_in.company.provider import CompanyProvider

        return CompanyProvider(request)

    def get_requests_session(self) -> Any:
        from weathermcp.accounts.sign_in.company.calls import ProviderCalls

        return ProviderCalls()

    def authenticate_by_email(self, sociallogin: Any) -> None:
        """Never sign someone in to an existing account because its e-mail address matches."""

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        # allauth would keep both tokens in the session.
        sociallogin.token = None
        sociallogin.state.pop("id_token", None)
        admission.check(sociallogin.user, sociallogin.account.uid)
        if sociallogin.is_existing and Connection.objects.of(sociallogin.user).not_ended().exists():
            known_credentials.invalidate()  # A remembered token holds the end of the last sign-in.

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return True  # The provider has already refused everyone who may not come in.

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> Any:
        user = sociallogin.user
        user.username = admission.newcomer(user.email).username  # allauth may have blanked it.
        try:
            with transaction.atomic(), trail.acting_as(user.username, via="console"):
                user.save()
                sociallogin.account.user = user
                sociallogin.account.save()
        except IntegrityError:
            raise NotLetIn("Your account was being made in another tab. Try again.", 409) from None
        return user

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str, exception: Any, extra_context: Any
    ) -> None:
        """Raise, so that `pages` shows our own page for every failure."""
        if exception:
            raise exception
        if "state" not in extra_context:
            problem = (
                "That sign-in was out of date, or began in another browser or at another address."
            )
            raise NotLetIn(problem, 400)
        if error == AuthError.CANCELLED:
            raise NotLetIn("The sign-in was cancelled, or your company did not allow it.")
        raise NotLetIn("Your company's sign-in service reported an error.", 502)
