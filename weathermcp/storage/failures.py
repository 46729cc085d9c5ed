"""Why the database failed, in words."""

from django.conf import settings
from django.db import connection

from weathermcp.storage.connections import UNAVAILABLE

NO_ANSWER = "it does not answer"

# What PostgreSQL, PgBouncer and SQLite say, by what it means.
_CAUSES = {
    "it has no connection to spare (max_connections)": (
        *("too many clients", "too many connections", "remaining connection slots"),
        "no more connections allowed",
    ),
    "it cannot be written to, as it is read-only": ("read-only", "readonly"),
    "it cannot be written to, as its disk is full or failing": ("disk", "no space left"),
    "it is locked": ("is locked",),
    NO_ANSWER: (NO_ANSWER, "timeout"),
    "it cannot be written to": ("no column", "no such column", "no such table"),
}


def public_cause(error: Exception) -> str:
    """It names no host, user or file, so a public page can show it."""
    if not isinstance(error, UNAVAILABLE):
        return "it cannot be written to"
    said = str(error).lower()
    fitting = (cause for cause, signs in _CAUSES.items() if any(sign in said for sign in signs))
    return next(fitting, "it could not be reached")


def explain(error: Exception) -> str:
    """One line for the operator, with no password in it."""
    reason = str(error).partition("\n")[0]
    if connection.vendor == "sqlite":
        name = settings.DATABASES["default"]["NAME"]
        return f"The database {name} cannot be used: {reason}. Check WEATHERMCP_HOME."
    is_crowded = "max_connections" in public_cause(error)
    advice = "Raise max_connections, or use PgBouncer." if is_crowded else "Check DATABASE_URL."
    return f"The PostgreSQL database cannot be used: {reason}. {advice}"
