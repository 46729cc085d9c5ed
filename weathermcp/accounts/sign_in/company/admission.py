"""Who the company may let in, and as whom."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q

LONGEST_USERNAME = 150
# In ASCII, since a few other letters turn into ASCII ones when their case is changed.
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[a-z0-9.-]+", re.ASCII | re.IGNORECASE)


class NotLetIn(Exception):
    """Its text is for the person."""

    def __init__(self, advice: str, status: int = 403) -> None:
        super().__init__(advice)
        self.status = status


def identity_of(subject: str) -> str:
    """A subject means nothing without its issuer. Together they may not fit allauth's column."""
    return hashlib.sha256(f"{settings.OIDC_ISSUER} {subject}".encode()).hexdigest()


def allowed_address(claims: Mapping[str, Any]) -> str:
    address, verified = claims.get("email"), claims.get("email_verified")
    if not isinstance(address, str) or not address:
        raise NotLetIn("Your company's sign-in service gave no e-mail address for you.")
    if verified is not True and verified != "true":
        raise NotLetIn(
            "Your company's sign-in service did not say that your e-mail address is verified."
        )
    if not _ADDRESS.fullmatch(address) or len(address) > LONGEST_USERNAME:
        raise NotLetIn("Your company's sign-in service gave an address that cannot be used here.")
    address = address.lower()
    if address.partition("@")[2] not in settings.OIDC_ALLOWED_DOMAINS:
        raise NotLetIn(f"{address} is not in a domain that may sign in here.")
    return address


def newcomer(address: str) -> User:
    """Not saved yet. The address is all that is taken from the provider."""
    user = User(username=re.sub(r"[^\w.@+-]", "_", address), email=address)
    user.set_unusable_password()
    return user


def check(user: User) -> None:
    if not user.is_active:
        raise NotLetIn("Your account here is deactivated. An admin can make it active again.")
    same = User.objects.filter(Q(username__iexact=user.username) | Q(email__iexact=user.email))
    if user.pk is None and same.exists():
        raise NotLetIn(
            f"Another account here already has the address {user.email}. If it is yours and has a "
            "password, sign in with that. Or ask an admin to change its name and address."
        )
