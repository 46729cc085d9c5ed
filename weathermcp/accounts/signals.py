"""Django and django-oauth-toolkit change these rows in their own code, so we have to listen."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models.signals import post_delete, post_save, pre_delete
from django.dispatch import receiver
from oauth2_provider.models import AccessToken

from weathermcp.accounts import connecting
from weathermcp.keys.credentials import known_credentials


@receiver(post_save, sender=User)
def _when_deactivated(instance: User, raw: bool, **kwargs: Any) -> None:
    if not (instance.is_active or raw):
        connecting.end_all(instance)


@receiver(pre_delete, sender=User)
def _when_deleted(instance: User, **kwargs: Any) -> None:
    connecting.end_all(instance)


@receiver(post_delete, sender=AccessToken)
def _when_a_token_ends_early(instance: AccessToken, **kwargs: Any) -> None:
    if instance.user_id and not instance.is_expired():
        known_credentials.invalidate()
