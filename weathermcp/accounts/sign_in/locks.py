"""Locks after wrong passwords, kept by django-axes, and after wrong codes, kept by allauth."""

import time

from allauth.core import ratelimit
from allauth.core.internal.ratelimit import get_cache_key, get_rates
from allauth.mfa.models import Authenticator
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.core.cache import cache

_WRONG_CODES = {"app": "allauth.account", "action": "login_failed"}


def after_wrong_codes() -> dict[User, float]:
    """Who may not enter a code, and for how many seconds more. allauth has no way to ask."""
    with_an_app = Authenticator.objects.filter(type=Authenticator.Type.TOTP).select_related("user")
    limits = {
        get_cache_key(None, rate=rate, key=_key_of(each.user), **_WRONG_CODES): (each.user, rate)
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


def forget_wrong_codes(user: User) -> None:
    ratelimit.clear(None, action=_WRONG_CODES["action"], key=_key_of(user))


def lift_all(user: User) -> None:
    AccessAttempt.objects.filter(username=user.username).delete()
    forget_wrong_codes(user)


def _key_of(user: User) -> str:
    return f"mfa-auth-user-{user.pk}"
