"""The second factor: its set-up and removal, the encryption of its secrets, and lockouts.

django-allauth generates and checks the codes. The secrets are encrypted with a key derived from
SECRET_KEY, so a copy of the database alone does not reveal them.
"""

import time
from typing import Any

from allauth.core import ratelimit
from allauth.core.internal.ratelimit import get_cache_key, get_rates
from allauth.mfa import signals
from allauth.mfa.models import Authenticator
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest

from weathermcp.accounts.sign_in import sessions
from weathermcp.audit import trail
from weathermcp.core.encryption import Cipher, Unreadable

_WRONG_CODES = {"app": "allauth.account", "action": "login_failed"}

REMOVAL = "remove second factor"

_CIPHER = Cipher("weathermcp.second-factor")

UNREADABLE = (
    "Your second factor cannot be read, because this server's SECRET_KEY has changed since you "
    "set it up. The server's operator can put the old key back, or run "
    "“weathermcp second-factor remove NAME” with your user name."
)


def is_set_up(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists())


def remove(user: User) -> bool:
    """Remove the second factor of someone who has lost it. Return whether there was one.

    Their sessions end too, since the lost phone may hold one.
    """
    with transaction.atomic():
        removed, _ = Authenticator.objects.filter(user=user).delete()
        if not removed:
            return False
        sessions.end_all(user)
        trail.note(user, REMOVAL)
    # A lockout from their wrong codes would keep them from setting up a new factor.
    clear_code_lockout(user)
    return True


@receiver(signals.authenticator_added)
def _was_set_up(request: HttpRequest, user: User, authenticator: Any, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        trail.note(user, "set up second factor")
        # End every session that was opened with the password alone, and any copy of this cookie.
        request.session.cycle_key()
        sessions.end_all(user, but=request.session.session_key)


@receiver(signals.authenticator_removed)
def _was_removed(user: User, authenticator: Any, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        trail.note(user, REMOVAL)


@receiver(signals.authenticator_reset)
def _got_new_codes(user: User, **kwargs: Any) -> None:
    trail.note(user, "renew recovery codes")


def encrypt(text: str) -> str:
    return _CIPHER.encrypt(text)


def decrypt(stored: str) -> str:
    try:
        return _CIPHER.decrypt(stored)
    except Unreadable:
        raise PermissionDenied(UNREADABLE) from None


def users_with_unreadable_secrets() -> list[User]:
    """Return the users whose second factor was encrypted with another SECRET_KEY."""
    users = (
        factor.user
        for factor in Authenticator.objects.select_related("user").order_by("user__username")
        for name in factor.data.keys() & {"secret", "seed"}
        if not _CIPHER.can_read(factor.data[name])
    )
    return list(dict.fromkeys(users))


def code_lockouts() -> dict[User, float]:
    """Return the users who are locked out by wrong codes, each with the seconds left.

    allauth has no API for this, so its rate limiter's cache entries are read directly.
    """
    with_an_app = Authenticator.objects.filter(type=Authenticator.Type.TOTP).select_related("user")
    limits = {
        get_cache_key(None, rate=rate, key=_rate_limit_key(each.user), **_WRONG_CODES): (
            each.user,
            rate,
        )
        for each in with_an_app
        for rate in get_rates(**_WRONG_CODES)
    }
    locked: dict[User, float] = {}
    for key, newest_first in cache.get_many(limits).items():
        user, rate = limits[key]
        if len(newest_first) >= rate.amount:
            seconds_left = newest_first[rate.amount - 1] + rate.duration - time.time()
            if seconds_left > locked.get(user, 0):
                locked[user] = seconds_left
    return locked


def clear_code_lockout(user: User) -> None:
    ratelimit.clear(None, action=_WRONG_CODES["action"], key=_rate_limit_key(user))


def clear_lockouts(user: User) -> None:
    """Lift the user's lockouts, both for wrong passwords (django-axes) and for wrong codes."""
    AccessAttempt.objects.filter(username=user.username).delete()
    clear_code_lockout(user)


def _rate_limit_key(user: User) -> str:
    return f"mfa-auth-user-{user.pk}"
