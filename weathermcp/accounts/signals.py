"""Sets or withdraws access when a user, a token or a key changes, whichever code changes it.

These are signal receivers because Django, django-allauth and django-oauth-toolkit save the rows in
their own code, and because `weathermcp.keys` may not import this package.
"""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.db.models.signals import post_delete, post_save, pre_delete, pre_save
from django.dispatch import receiver
from oauth2_provider.models import AccessToken

from weathermcp.accounts import connecting
from weathermcp.accounts.sign_in import company, second_factor, sessions
from weathermcp.keys import allowances, issuing
from weathermcp.keys.authentication import known_credentials
from weathermcp.keys.models import ApiKey

Fields = Collection[str] | None  # The `update_fields` of a `save`. None means all.


@receiver(pre_save, sender=User)
def _before_a_user_is_saved(instance: User, raw: bool, update_fields: Fields, **_: Any) -> None:
    """Note whether the password is changing, while the old one can still be read."""
    vars(instance)["has_new_password"] = not raw and _has_new_password(instance, update_fields)


@receiver(post_save, sender=User)
def _after_a_user_is_saved(instance: User, created: bool, raw: bool, **_: Any) -> None:
    if created and not raw:  # A user who is loaded from a dump is not new.
        allowances.start(instance)
    if vars(instance).pop("has_new_password"):
        connecting.end_all(instance)  # Django itself ends the sessions of an old password.
        second_factor.clear_lockouts(instance)
    if not (instance.is_active or raw):
        connecting.end_all(instance)
        # Django only ignores an inactive user's sessions, so reactivation would restore them.
        sessions.end_all(instance)


def _has_new_password(user: User, saved: Fields) -> bool:
    if saved is not None and "password" not in saved:
        return False
    stored = User.objects.filter(pk=user.pk).first()
    if stored is None or stored.password == user.password:
        return False
    if not user.has_usable_password():
        return stored.has_usable_password()
    # When Django upgrades a hash at sign-in, it saves this field alone and clears `_password`. The
    # password is then still the same.
    return not (saved == {"password"} and vars(user).get("_password") is None)


@receiver(pre_delete, sender=User)
def _before_a_user_is_deleted(instance: User, **_: Any) -> None:
    connecting.end_all(instance)
    for paused in ApiKey.objects.filter(person=instance, revoked_at=None):
        issuing.revoke(paused)
    company.block_identity(instance)


@receiver(pre_save, sender=ApiKey)
def _before_a_key_is_saved(instance: ApiKey, raw: bool, update_fields: Fields, **_: Any) -> None:
    saved = set(update_fields or ())  # An admin's edit always passes `update_fields`.
    if saved & {"scopes", "tools", "expires_at"} and instance.person_id and not raw:
        connecting.save_restriction(instance, sets_scopes="scopes" in saved)


@receiver(post_delete, sender=AccessToken)
def _when_a_token_ends_early(instance: AccessToken, **_: Any) -> None:
    if instance.user_id and not instance.is_expired():
        known_credentials.invalidate()
