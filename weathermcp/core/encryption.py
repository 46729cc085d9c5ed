"""Encrypts stored secrets that have to be read again, with keys derived from SECRET_KEY."""

import base64
from typing import NamedTuple

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


class Unreadable(Exception):
    """The text was encrypted under another SECRET_KEY."""


class Cipher(NamedTuple):
    purpose: str  # It is part of the key, so changing it makes what is stored unreadable.

    def encrypt(self, text: str) -> str:
        return self._fernet().encrypt(text.encode()).decode()

    def decrypt(self, stored: str) -> str:
        try:
            return self._fernet().decrypt(stored).decode()
        except InvalidToken:
            raise Unreadable from None

    def can_read(self, stored: str) -> bool:
        try:
            self.decrypt(stored)
        except Unreadable:
            return False
        return True

    def _fernet(self) -> Fernet:
        key = salted_hmac(self.purpose, "encryption", algorithm="sha256").digest()
        return Fernet(base64.urlsafe_b64encode(key))
