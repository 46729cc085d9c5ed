"""A person's sessions: when this one began, and how to end the others."""

import time

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.http import HttpRequest
from django.utils import timezone

SIGNED_IN_AT = "signed_in_at"
STRANGERS_SECONDS = 900


def keep_briefly(request: HttpRequest) -> None:
    """Anyone can start a session without signing in, so such a session expires soon."""
    if not request.user.is_authenticated:
        request.session.set_expiry(STRANGERS_SECONDS)


def note_sign_in(request: HttpRequest) -> None:
    request.session.set_expiry(None)
    request.session[SIGNED_IN_AT] = time.time()


def is_fresh(request: HttpRequest) -> bool:
    age: float = time.time() - request.session.get(SIGNED_IN_AT, 0)
    return age < settings.ACCOUNT_REAUTHENTICATION_TIMEOUT


def end_all(user: User, *, but: str | None = None) -> None:
    for session in Session.objects.filter(expire_date__gt=timezone.now()).exclude(pk=but):
        if session.get_decoded().get(SESSION_KEY) == str(user.pk):
            session.delete()
