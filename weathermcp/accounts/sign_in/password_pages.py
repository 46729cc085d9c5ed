"""Signing in with a password, and changing it."""

from typing import Any

from allauth.account import forms, views
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


class SignInForm(forms.LoginForm):  # type: ignore[misc]
    def clean_login(self) -> str:
        """As the console's form does, so that both find the same user and share one count."""
        typed: str = super().clean_login()
        return User.normalize_username(typed)


class SignInPage(views.LoginView):  # type: ignore[misc]
    form_class = SignInForm

    def _redirect_to_pending_stage(self, request: HttpRequest, stage: Any) -> None:
        """Start afresh. A sign-in that was left at its code would lead to its own, older `next`."""


@login_required
def change_password(request: HttpRequest) -> HttpResponse:
    """Refuse those who use company sign-in: a password would still work after they had left."""
    if not request.user.has_usable_password():  # type: ignore[union-attr]
        return render(request, "account/no_password.html", status=403)
    response: HttpResponse = views.password_change(request)
    return response
