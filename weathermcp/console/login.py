"""The console's login and password views, and lockouts after wrong passwords.

django-axes counts the failures, in one row for each user name, address and user agent.
"""

from datetime import datetime
from typing import Any, NamedTuple

from allauth.account.adapter import get_adapter
from allauth.account.utils import get_next_redirect_url, perform_login
from axes.helpers import get_client_username
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth import logout, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordChangeView
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from weathermcp.accounts.sign_in import second_factor
from weathermcp.audit import trail


class ConsoleLoginView(LoginView):
    """Django's login form, followed by allauth's second-factor step.

    The form stays Django's own, because scripts post to it. Someone who is not staff is signed in
    too, and is led to their own page.
    """

    template_name = "admin/login.html"
    next_page = "admin:index"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.user.is_staff:
            return redirect("admin:index")
        return super().get(request, *args, **kwargs)

    def get_redirect_url(self, request: HttpRequest | None = None) -> str:
        return get_next_redirect_url(self.request) or ""

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs) | {
            "app_path": self.request.get_full_path(),
            "username": self.request.user.get_username(),
            "next": self.get_success_url(),
        }

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        user = form.get_user()
        if self.request.user.is_authenticated and second_factor.is_set_up(user):
            logout(self.request)  # allauth asks for a code only of someone who is signed out.
        url = self.get_success_url() if user.is_staff else reverse("account")
        response: HttpResponse = perform_login(self.request, user, redirect_url=url)
        return response


class OwnPasswordView(PasswordChangeView):
    template_name = "console/own_password.html"

    def form_valid(self, form: Any) -> HttpResponse:
        """Save through the allauth adapter, which undoes no concurrent reset or deactivation."""
        get_adapter().set_password(form.user, form.cleaned_data["new_password1"])
        update_session_auth_hash(self.request, form.user)
        return redirect("admin:password_change_done")


class Lock(NamedTuple):
    failures: int  # The failures that have not yet expired.
    until: datetime | None

    @property
    def seconds_left(self) -> float:
        return max(0, (self.until - timezone.now()).total_seconds()) if self.until else 0


def lock_of(username: str | None, address: str | None) -> Lock:
    """Return the failures of this name at this address, and when its lockout ends, if it has one.

    Each row expires on its own, so the lockout ends once the rows that are left fall below the
    limit.
    """
    counting = _attempts(username, address).filter(
        attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME
    )
    failures, until = 0, None
    for attempt in counting.order_by("-attempt_time"):
        failures += attempt.failures_since_start
        if until is None and failures >= settings.AXES_FAILURE_LIMIT:
            until = attempt.attempt_time + settings.AXES_COOLOFF_TIME
    return Lock(failures, until)


def unlock(username: str | None, address: str | None) -> None:
    _attempts(username, address).delete()
    for user in User.objects.filter(username=username):
        trail.note(user, "unlock")


def locked_out(request: Any, response: Any = None, credentials: Any = None) -> HttpResponse:
    """Render the page that django-axes shows in place of the login form."""
    lock = lock_of(get_client_username(request, credentials), request.axes_ip_address)
    page = render(request, "console/locked_out.html", {"lock": lock}, status=429)
    page["Retry-After"] = str(max(1, round(lock.seconds_left)))
    return page


def _attempts(username: str | None, address: str | None) -> QuerySet[AccessAttempt]:
    found: QuerySet[AccessAttempt] = AccessAttempt.objects.filter(
        username=username, ip_address=address
    )
    return found
