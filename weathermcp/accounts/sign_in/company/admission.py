"""Who the company may let in, as whom, and for how long."""

import hashlib
import math
import re
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q

from weathermcp.accounts.models import DeletedIdentity

# The provider tells us nothing when someone leaves, so they have to show that they have not.
SIGN_IN_LASTS = timedelta(days=30)
SIGN_IN_AGAIN = (
    f"Sign in again with your company account, as you must every {SIGN_IN_LASTS.days} days."
)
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


def check(user: User, identity: str) -> None:
    if not user.is_active:
        raise NotLetIn("Your account here is deactivated. An admin can make it active again.")
    if DeletedIdentity.objects.filter(uid=identity).exists():
        raise NotLetIn("Your account here was deleted. An admin can let you make a new one.")
    same = User.objects.filter(Q(username__iexact=user.username) | Q(email__iexact=user.email))
    if user.pk is None and same.exists():
        raise NotLetIn(
            f"Another account here already has the address {user.email}. If it is yours and has a "
            "password, sign in with that. Or ask an admin to change its name and address."
        )


def keep_out(user: User) -> None:
    """Call it before deleting a user."""
    for account in SocialAccount.objects.filter(user=user):
        DeletedIdentity.objects.update_or_create(
            uid=account.uid, defaults={"username": user.username}
        )


def lapses_at(user: User) -> float:
    """The instant at which their connections stop, unless they sign in at the company first."""
    account = SocialAccount.objects.filter(user=user).first()
    if account is None:
        return math.inf
    if user.has_usable_password() and account.extra_data.get("iss") != settings.OIDC_ISSUER:
        return math.inf  # Their provider is out of use, and an admin has given them a password.
    return float((account.last_login + SIGN_IN_LASTS).timestamp())  # allauth keeps it up to date.


def has_lapsed(user: User) -> bool:
    return lapses_at(user) <= time.time()
