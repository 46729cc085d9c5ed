"""The last line of defence against a key or credential in a log line or a record."""

import re
from functools import cache

from django.conf import settings

KEY_PREFIX = "wmcp_"
_SHORTEST_SECRET = 6  # Anything shorter would blank ordinary words.


def redact(text: str) -> str:
    return _secrets().sub("[redacted]", text)


@cache
def _secrets() -> re.Pattern[str]:
    values = [value for value in settings.REDACTED_VALUES if len(value) >= _SHORTEST_SECRET]
    return re.compile("|".join([*map(re.escape, values), KEY_PREFIX + "[A-Za-z0-9]{8,}"]))
