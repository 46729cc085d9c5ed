"""Keeps second factors' secrets from someone who has the database, but not SECRET_KEY."""

import base64

from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.utils.crypto import salted_hmac

UNREADABLE = (
    "Your second factor cannot be read, because this server's SECRET_KEY has changed since you "
    "set it up. The server's operator can put the old key back, or run "
    "“weathermcp second-factor remove NAME” with your user name."
)


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


def decrypt(stored: str) -> str:
    try:
        return _fernet().decrypt(stored).decode()
    except InvalidToken:
        raise PermissionDenied(UNREADABLE) from None


def locked_out_users() -> list[User]:
    """Those whose second factor or recovery codes were encrypted with another SECRET_KEY."""
    fernet, users = _fernet(), []
    for factor in Authenticator.objects.select_related("user").order_by("user__username"):
        try:
            for name in factor.data.keys() & {"secret", "seed"}:
                fernet.decrypt(factor.data[name])
        except InvalidToken:
            users.append(factor.user)
    return list(dict.fromkeys(users))


def _fernet() -> Fernet:
    # A change to these words would make every stored second factor unreadable.
    key = salted_hmac("weathermcp.second-factor", "encryption", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
