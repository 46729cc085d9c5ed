"""The last line of defence against a key or credential in a log line or a record."""

import re

from django.conf import settings

KEY_PREFIX = "wmcp_"
_ISSUED_KEY = re.compile(KEY_PREFIX + r"[A-Za-z0-9]{8,}")
_SHORTEST_SECRET = 6  # Anything shorter would blank ordinary words.


def redact(text: str) -> str:
    for secret in settings.REDACTED_VALUES:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[redacted]")
    return _ISSUED_KEY.sub("[redacted]", text)
