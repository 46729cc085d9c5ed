"""A person's sessions: how they are stored, when this one began, and how to end the others."""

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
STRANGERS_SECONDS = 900


class SessionStore(db.SessionStore):
    """Files a session under its key's digest, so that a copy of the database opens none."""

    def load(self) -> dict[str, Any]:
        stored = _open_sessions().filter(pk=_digest_of(self.session_key)).first()
        if stored is None:
            self._session_key = None
            return {}
        # allauth's password form sets a length and not an end, which would restart at each write.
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

    # These call the methods above. The database backend's own would use the key as it is.
    aload, aexists = SessionBase.aload, SessionBase.aexists
    asave, adelete = SessionBase.asave, SessionBase.adelete


def keep_briefly(request: HttpRequest) -> None:
    """Anyone can start a session without signing in, so such a session expires soon."""
    if not request.user.is_authenticated:
        request.session.set_expiry(STRANGERS_SECONDS)


def note_sign_in(request: HttpRequest) -> None:
    # A fixed end, since Django's starts again at every write, and so need never come.
    request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))
    request.session[SIGNED_IN_AT] = time.time()


def is_fresh(request: HttpRequest) -> bool:
    age: float = time.time() - request.session.get(SIGNED_IN_AT, 0)
    return age < settings.ACCOUNT_REAUTHENTICATION_TIMEOUT


def end_all(user: User, *, but: str | None = None) -> None:
    """A sign-in that has passed the password, and waits for its code, ends too."""
    for session in _open_sessions().exclude(pk=_digest_of(but)):
        data = session.get_decoded()
        waiting = data.get(LOGIN_SESSION_KEY)
        is_waiting = isinstance(waiting, dict) and waiting["user_pk"] == user_pk_to_url_str(user)
        if is_waiting or data.get(SESSION_KEY) == str(user.pk):
            session.delete()


def _open_sessions() -> QuerySet[Session]:
    return Session.objects.filter(expire_date__gt=timezone.now())


def _digest_of(session_key: str | None) -> str:
    """Cut to the width of Django's column, which leaves 160 bits."""
    return hashlib.sha256((session_key or "").encode()).hexdigest()[:40]
