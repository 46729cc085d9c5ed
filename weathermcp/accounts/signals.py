"""Takes access away when a user, a token or a key changes, whichever code changes it.

Django, allauth and django-oauth-toolkit save these rows in their own code, and `keys` cannot import
this package, so we have to listen.
"""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db.models.signals import post_delete, post_save, pre_delete, pre_save
from django.dispatch import receiver
from oauth2_provider.models import AccessToken

from weathermcp.accounts import connecting
from weathermcp.accounts.sign_in import locks, sessions
from weathermcp.accounts.sign_in.company import admission
from weathermcp.keys import issuing
from weathermcp.keys.authentication import known_credentials
from weathermcp.keys.models import ApiKey

Fields = Collection[str] | None  # Those that a `save` writes, or None for all.


@receiver(pre_save, sender=User)
def _before_a_user_is_saved(instance: User, raw: bool, update_fields: Fields, **_: Any) -> None:
    """What was stored can only be read now, but must be acted on after the row is written."""
    vars(instance)["has_new_password"] = not raw and _has_new_password(instance, update_fields)


@receiver(post_save, sender=User)
def _after_a_user_is_saved(instance: User, raw: bool, **_: Any) -> None:
    if vars(instance).pop("has_new_password"):
        connecting.end_all(instance)  # Django itself ends the sessions of an old password.
        locks.lift_all(instance)
    if not (instance.is_active or raw):
        connecting.end_all(instance)
        # Django only ignores an inactive user's sessions, so they would work again later.
        sessions.end_all(instance)


def _has_new_password(user: User, saved: Fields) -> bool:
    if saved is not None and "password" not in saved:
        return False
    stored = User.objects.filter(pk=user.pk).first()
    if stored is None or stored.password == user.password:
        return False
    if not user.has_usable_password():
        return stored.has_usable_password()
    # To store a stronger hash at sign-in, Django saves this field alone and forgets the password.
    return not (saved == {"password"} and vars(user).get("_password") is None)


@receiver(pre_delete, sender=User)
def _before_a_user_is_deleted(instance: User, **_: Any) -> None:
    connecting.end_all(instance)
    for paused in ApiKey.objects.filter(person=instance, revoked_at=None):
        issuing.revoke(paused)
    admission.keep_out(instance)


@receiver(pre_save, sender=ApiKey)
def _before_a_key_is_saved(instance: ApiKey, raw: bool, update_fields: Fields, **_: Any) -> None:
    saved = set(update_fields or ())  # An admin's edit always names its fields.
    if saved & {"scopes", "expires_at"} and instance.person_id and not raw:
        connecting.remember_restriction(instance, sets_scopes="scopes" in saved)


@receiver(post_delete, sender=AccessToken)
def _when_a_token_ends_early(instance: AccessToken, **_: Any) -> None:
    if instance.user_id and not instance.is_expired():
        known_credentials.invalidate()
