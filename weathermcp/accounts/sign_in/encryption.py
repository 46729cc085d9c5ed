"""Keeps second factors' secrets from someone who has the database, but not SECRET_KEY."""

import base64

from cryptography.fernet import Fernet, InvalidToken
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


def _fernet() -> Fernet:
    # A change to these words would make every stored second factor unreadable.
    key = salted_hmac("weathermcp.second-factor", "encryption", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))
