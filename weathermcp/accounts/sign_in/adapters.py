"""The django-allauth adapters: where passwords, codes and company sign-in differ from its own."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.base.constants import AuthError
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from weathermcp.accounts.models import Connection
from weathermcp.accounts.sign_in import company, second_factor, sessions
from weathermcp.accounts.sign_in.company import SignInRefused
from weathermcp.audit import trail
from weathermcp.keys import allowances
from weathermcp.keys.authentication import known_credentials

TOO_MANY_CODES = "Too many wrong codes. Try again in 15 minutes, or tomorrow if there were 20."
MAX_NEXT_URL = 8192  # During company sign-in, `next` is stored in an anonymous session.
# The allauth messages that are shown, in our wording. The others are dropped.
NOTICES = {
    "account/messages/logged_out.txt": "You are signed out.",
    "account/messages/password_changed.txt": "Your password is changed.",
    "mfa/messages/totp_activated.txt": "Your second factor is on. Other browsers are signed out.",
    "mfa/messages/totp_deactivated.txt": "Your second factor is off.",
}


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "enter_current_password": "That is not your current password.",
        "incorrect_password": "That password is wrong.",
        "rate_limited": TOO_MANY_CODES,
        "too_many_login_attempts": TOO_MANY_CODES,
        "username_password_mismatch": "That user name or password is wrong. Capitals count.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def send_mail(self, *args: Any, **kwargs: Any) -> None:
        """Send nothing, since the service has no mail server."""

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        """Leave the counting of wrong passwords to django-axes.

        allauth counts by user name alone, which would let anyone lock a user out.
        """

    def get_login_stages(self) -> list[str]:
        return ["allauth.mfa.stages.AuthenticateStage"]

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        sessions.note_sign_in(request)

    def set_password(self, user: User, password: str) -> None:
        """Save only the password, unless the account has changed since it was checked.

        allauth saves the whole user, which would undo an admin's reset or deactivation.
        """
        checked = user.password
        user.set_password(password)
        with transaction.atomic():
            stored = allowances.lock(user.pk)
            if not (stored and stored.is_active and stored.password == checked):
                raise PermissionDenied("Your account has just been changed. Sign in again.")
            user.save(update_fields=["password"])

    def is_reauthentication_required(self, **kwargs: Any) -> bool:
        return not sessions.is_fresh(self.request)

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        """Offer company sign-in to a user who has neither a password nor a second factor."""
        company = {"id": "company", "description": "", "url": reverse("company_reauthenticate")}
        return super().get_reauthentication_methods(user) or [company]

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def is_safe_url(self, url: str) -> bool:
        """Allow a redirect only to this site. allauth would allow any port of any allowed host.

        The query is not checked. It cannot change the host, and an OAuth request's query can be
        longer than Django's limit for a URL.
        """
        return len(url) <= MAX_NEXT_URL and url_has_allowed_host_and_scheme(
            url.partition("?")[0], {self.request.get_host()}, self.request.is_secure()
        )

    def is_ajax(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *_: Any, **__: Any
    ) -> None:
        if message_template in NOTICES:
            messages.add_message(request, level, NOTICES[message_template])


class SecondFactorAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "That code is wrong, or it has been used. Wait for the next one.",
    }

    def get_totp_label(self, user: User) -> str:
        return user.username

    def encrypt(self, text: str) -> str:
        return second_factor.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return second_factor.decrypt(encrypted_text)


class CompanyAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    # `oidc` is imported late: every process loads this class, and few need HTTP and JWT libraries.

    def get_provider(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        from weathermcp.accounts.sign_in.oidc import CompanyProvider

        return CompanyProvider(request)

    def get_requests_session(self) -> Any:
        from weathermcp.accounts.sign_in.oidc import ProviderSession

        return ProviderSession()

    def authenticate_by_email(self, sociallogin: Any) -> None:
        """Never sign someone in to an existing account because its e-mail address matches."""

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        # allauth would keep the provider's access token and ID token in the session.
        sociallogin.token = None
        sociallogin.state.pop("id_token", None)
        company.check_account(sociallogin.user, sociallogin.account.uid)
        if sociallogin.is_existing and Connection.objects.of(sociallogin.user).not_ended().exists():
            # Cached credentials hold the time at which the previous sign-in lapses.
            known_credentials.invalidate()

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return True  # `CompanyProvider` has already refused every address that may not sign in.

    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> Any:
        user = sociallogin.user
        user.username = company.new_user(user.email).username  # allauth may have blanked it.
        try:
            with transaction.atomic(), trail.acting_as(user.username, via="console"):
                user.save()
                sociallogin.account.user = user
                sociallogin.account.save()
        except IntegrityError:
            raise SignInRefused(
                "Your account was being made in another tab. Try again.", 409
            ) from None
        return user

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: str, exception: Any, extra_context: Any
    ) -> None:
        """Raise, so that the views in `oidc` show our own page for every failure."""
        if exception:
            raise exception
        if "state" not in extra_context:
            problem = (
                "That sign-in was out of date, or began in another browser or at another address."
            )
            raise SignInRefused(problem, 400)
        if error == AuthError.CANCELLED:
            raise SignInRefused("The sign-in was cancelled, or your company did not allow it.")
        raise SignInRefused("Your company's sign-in service reported an error.", 502)
