"""The session engine, and functions that date a sign-in and end a user's sessions."""

import hashlib
import time
from datetime import timedelta
from typing import Any

from allauth.account.internal.stagekit import LOGIN_SESSION_KEY
from allauth.account.utils import user_pk_to_url_str
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import SessionBase
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

SIGNED_IN_AT = "signed_in_at"
ANONYMOUS_SESSION_SECONDS = 900


class SessionStore(db.SessionStore):
    """Stores a session under its key's digest, so that a copy of the database opens no session.

    Django signs the stored data with this class's name, so renaming it would sign everyone out.
    """

    def load(self) -> dict[str, Any]:
        stored = _open_sessions().filter(pk=_digest_of(self.session_key)).first()
        if stored is None:
            self._session_key = None
            return {}
        # Pin the expiry to the stored one. allauth's password form sets a duration, which would
        # restart at each write.
        end = {"_session_expiry": stored.expire_date.isoformat()}
        return self.decode(stored.session_data) | end

    def exists(self, session_key: str) -> bool:
        return super().exists(_digest_of(session_key))

    def create_model_instance(self, data: dict[str, Any]) -> Any:
        session = super().create_model_instance(data)
        session.session_key = _digest_of(session.session_key)
        return session

    def delete(self, session_key: str | None = None) -> None:
        super().delete(_digest_of(session_key or self.session_key))

    # SessionBase's async methods call the ones above. The database backend's own would use the
    # unhashed key.
    aload, aexists = SessionBase.aload, SessionBase.aexists
    asave, adelete = SessionBase.asave, SessionBase.adelete


def shorten_if_anonymous(request: HttpRequest) -> None:
    """Make an anonymous session expire soon, since anyone can create any number of them."""
    if not request.user.is_authenticated:
        request.session.set_expiry(ANONYMOUS_SESSION_SECONDS)


def note_sign_in(request: HttpRequest) -> None:
    # A timedelta sets a fixed expiry. Django's default restarts at every write, and may never come.
    request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    request.session[SIGNED_IN_AT] = time.time()


def is_fresh(request: HttpRequest) -> bool:
    """Return whether the user signed in recently enough to skip reauthentication."""
    age: float = time.time() - request.session.get(SIGNED_IN_AT, 0)
    return age < settings.ACCOUNT_REAUTHENTICATION_TIMEOUT


def end_all(user: User, *, but: str | None = None) -> None:
    """End the user's sessions, including sign-ins that still wait for a second-factor code."""
    for session in _open_sessions().exclude(pk=_digest_of(but)):
        data = session.get_decoded()
        waiting = data.get(LOGIN_SESSION_KEY)
        is_waiting = isinstance(waiting, dict) and waiting["user_pk"] == user_pk_to_url_str(user)
        if is_waiting or data.get(SESSION_KEY) == str(user.pk):
            session.delete()


def _open_sessions() -> QuerySet[Session]:
    return Session.objects.filter(expire_date__gt=timezone.now())


def _digest_of(session_key: str | None) -> str:
    """Return the key's SHA-256, cut to the 40 characters (160 bits) of Django's column."""
    return hashlib.sha256((session_key or "").encode()).hexdigest()[:40]
