"""Tokens begin with a prefix, by which the logs and the history know to blank them."""

from django.utils.crypto import get_random_string

from weathermcp.core.redaction import ACCESS_TOKEN_PREFIX, REFRESH_TOKEN_PREFIX
from weathermcp.keys.issuing import SECRET_LENGTH


def new_access_token(request: object) -> str:
    return ACCESS_TOKEN_PREFIX + get_random_string(SECRET_LENGTH)


def new_refresh_token(request: object) -> str:
    return REFRESH_TOKEN_PREFIX + get_random_string(SECRET_LENGTH)
