"""Where passwords and the second factor differ from django-allauth's defaults."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from weathermcp.accounts.sign_in import encryption, sessions
from weathermcp.keys import allowances

TOO_MANY_CODES = "Too many wrong codes. Try again in 15 minutes, or tomorrow if there were 20."
LONGEST_NEXT = 8192  # It is kept in a stranger's session during company sign-in.
# Our words for those of allauth's notices that are worth showing.
NOTICES = {
    "account/messages/logged_out.txt": "You are signed out.",
    "account/messages/password_changed.txt": "Your password is changed.",
    "mfa/messages/totp_activated.txt": "Your second factor is on. Other browsers are signed out.",
    "mfa/messages/totp_deactivated.txt": "Your second factor is off.",
}


class AccountRules(DefaultAccountAdapter):  # type: ignore[misc]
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
        """There is no mail server."""

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        """allauth would count by user name alone, so a stranger could lock anyone out."""

    def get_login_stages(self) -> list[str]:
        return ["allauth.mfa.stages.AuthenticateStage"]

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        sessions.note_sign_in(request)

    def set_password(self, user: User, password: str) -> None:
        """allauth would save the whole user, and undo a reset or a deactivation made meanwhile."""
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
        """Someone with neither a password nor a code can only go through the company again."""
        company = {"id": "company", "description": "", "url": reverse("company_reauthenticate")}
        return super().get_reauthentication_methods(user) or [company]

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def is_safe_url(self, url: str) -> bool:
        """Only this site, and not any port of any allowed host.

        The query is left out: it cannot change the host, and Django's limit on a URL is too short.
        """
        return len(url) <= LONGEST_NEXT and url_has_allowed_host_and_scheme(
            url.partition("?")[0], {self.request.get_host()}, self.request.is_secure()
        )

    def is_ajax(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *_: Any, **__: Any
    ) -> None:
        if message_template in NOTICES:
            messages.add_message(request, level, NOTICES[message_template])


class SecondFactorRules(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {
        "incorrect_code": "That code is wrong, or it has been used. Wait for the next one.",
    }

    def get_totp_label(self, user: User) -> str:
        return user.username

    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return encryption.decrypt(encrypted_text)
