"""The rules of company sign-in: who may sign in, as which user, and for how long it counts.

Company sign-in is single sign-on through one OpenID Connect provider. `oidc` has the protocol.
"""

import hashlib
import math
import re
import time
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q

from weathermcp.accounts.models import DeletedIdentity

# The provider does not tell us when someone leaves the company. So a person's connections stop
# working unless they sign in this often.
SIGN_IN_LIFETIME = timedelta(days=30)
SIGN_IN_AGAIN = (
    f"Sign in again with your company account, as you must every {SIGN_IN_LIFETIME.days} days."
)
MAX_USERNAME = 150
# Only ASCII is allowed, since a few other letters become ASCII ones when their case changes.
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[a-z0-9.-]+", re.ASCII | re.IGNORECASE)


class SignInRefused(Exception):
    """The sign-in is refused. The message is shown to the person."""

    def __init__(self, advice: str, status: int = 403) -> None:
        super().__init__(advice)
        self.status = status


def identity_of(subject: str) -> str:
    """Return the `uid` under which the provider's subject is stored.

    A subject is unique only within its issuer, and the two are hashed to fit allauth's column.
    """
    return hashlib.sha256(f"{settings.OIDC_ISSUER} {subject}".encode()).hexdigest()


def allowed_address(claims: Mapping[str, Any]) -> str:
    """Return the e-mail address in the claims, if it is verified and in an allowed domain."""
    address, verified = claims.get("email"), claims.get("email_verified")
    if not isinstance(address, str) or not address:
        raise SignInRefused("Your company's sign-in service gave no e-mail address for you.")
    if verified is not True and verified != "true":
        raise SignInRefused(
            "Your company's sign-in service did not say that your e-mail address is verified."
        )
    if not _ADDRESS.fullmatch(address) or len(address) > MAX_USERNAME:
        raise SignInRefused(
            "Your company's sign-in service gave an address that cannot be used here."
        )
    address = address.lower()
    if address.partition("@")[2] not in settings.OIDC_ALLOWED_DOMAINS:
        raise SignInRefused(f"{address} is not in a domain that may sign in here.")
    return address


def new_user(address: str) -> User:
    """Return an unsaved user. Only the e-mail address is taken from the provider."""
    user = User(username=re.sub(r"[^\w.@+-]", "_", address), email=address)
    user.set_unusable_password()
    return user


def check_account(user: User, identity: str) -> None:
    """Refuse a deactivated or deleted user, and a new one whose name or address is taken."""
    if not user.is_active:
        raise SignInRefused("Your account here is deactivated. An admin can make it active again.")
    if DeletedIdentity.objects.filter(uid=identity).exists():
        raise SignInRefused("Your account here was deleted. An admin can let you make a new one.")
    same = User.objects.filter(Q(username__iexact=user.username) | Q(email__iexact=user.email))
    if user.pk is None and same.exists():
        raise SignInRefused(
            f"Another account here already has the address {user.email}. If it is yours and has a "
            "password, sign in with that. Or ask an admin to change its name and address."
        )


def block_identity(user: User) -> None:
    """Keep a user who is about to be deleted from getting a new account by company sign-in."""
    for account in SocialAccount.objects.filter(user=user):
        DeletedIdentity.objects.update_or_create(
            uid=account.uid, defaults={"username": user.username}
        )


def lapses_at(user: User) -> float:
    """Return the Unix time at which the user's connections stop, unless they sign in again."""
    account = SocialAccount.objects.filter(user=user).first()
    return _lapses_at(user, account) if account else math.inf


def has_lapsed(user: User) -> bool:
    return lapses_at(user) <= time.time()


def lapsed_among(user_ids: Collection[int]) -> set[int]:
    """Return the ids of those users for whom `has_lapsed` is true, with one query."""
    accounts = SocialAccount.objects.filter(user__in=user_ids).select_related("user")
    return {each.user_id for each in accounts if _lapses_at(each.user, each) <= time.time()}


def _lapses_at(user: User, account: SocialAccount) -> float:
    if user.has_usable_password() and account.extra_data.get("iss") != settings.OIDC_ISSUER:
        # Their provider is no longer the configured one, and an admin has given them a password.
        return math.inf
    # allauth updates `last_login` at every company sign-in.
    return float((account.last_login + SIGN_IN_LIFETIME).timestamp())
