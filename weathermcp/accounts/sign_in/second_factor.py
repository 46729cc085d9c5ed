"""What happens when a second factor is set up or removed. allauth checks the codes."""

from typing import Any

from allauth.mfa import signals
from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest

from weathermcp.accounts.sign_in import locks, sessions
from weathermcp.audit import trail

REMOVAL = "remove second factor"


def is_set_up(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists())


def remove(user: User) -> bool:
    """For someone who has lost theirs. Returns whether there was one.

    Their sessions end too, since the lost phone may hold one.
    """
    with transaction.atomic():
        removed, _ = Authenticator.objects.filter(user=user).delete()
        if not removed:
            return False
        sessions.end_all(user)
        trail.note(user, REMOVAL)
    # The wrong codes that they tried would otherwise keep them from setting up a new one.
    locks.forget_wrong_codes(user)
    return True


@receiver(signals.authenticator_added)
def _was_set_up(request: HttpRequest, user: User, authenticator: Any, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        trail.note(user, "set up second factor")
        # Whoever got in with the password alone is now out, even with a copy of this cookie.
        request.session.cycle_key()
        sessions.end_all(user, but=request.session.session_key)


@receiver(signals.authenticator_removed)
def _was_removed(user: User, authenticator: Any, **kwargs: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        trail.note(user, REMOVAL)


@receiver(signals.authenticator_reset)
def _got_new_codes(user: User, **kwargs: Any) -> None:
    trail.note(user, "renew recovery codes")
