"""Blanks API keys, tokens and configured credentials in log lines and history records."""

import json
import re
from functools import cache
from urllib.parse import quote

KEY_PREFIX = "wmcp_"
ACCESS_TOKEN_PREFIX = "wmcpa_"  # noqa: S105
REFRESH_TOKEN_PREFIX = "wmcpr_"  # noqa: S105
_KEY = re.compile("wmcp[ar]?_[A-Za-z0-9]{8,}|whsec_[A-Za-z0-9+/=]{8,}")  # Or a webhook's secret.
_BLANK = "[redacted]"
_SHORTEST_SECRET = 6  # Anything shorter would blank ordinary words.


def redact(text: str) -> str:
    for secret in _secrets():
        text = text.replace(secret, _BLANK)
    return _KEY.sub(_BLANK, text)


def add_secret(value: str) -> None:
    _values().append(value)
    _secrets.cache_clear()


@cache
def _secrets() -> list[str]:
    """Return every spelling of every secret, longest first, since one may contain another."""
    values = [value for value in _values() if len(value) >= _SHORTEST_SECRET]
    spellings = {spelling for value in values for spelling in _spellings(value)}
    return sorted(spellings, key=len, reverse=True)


def _values() -> list[str]:
    from django.conf import settings  # The supervisor imports this module, and has no Django.

    return settings.REDACTED_VALUES


def _spellings(secret: str) -> list[str]:
    """Return the secret as it is, and as a URL, a traceback, JSON and nested JSON escape it."""
    in_json = _in_json(secret)
    return [secret, quote(secret, safe=""), repr(secret)[1:-1], in_json, _in_json(in_json)]


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
