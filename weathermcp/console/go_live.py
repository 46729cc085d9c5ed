"""The go-live check: what works, but is not yet fit for a team to depend on.

`doctor` prints every item, and the dashboard shows those that are still to do.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.timesince import timesince

from weathermcp.accounts import first_start
from weathermcp.accounts.sign_in import second_factor
from weathermcp.storage import markers
from weathermcp.upstream import network, services

BACKUP_MARKER = "backup"
MAX_BACKUP_AGE = timedelta(days=2)  # So a daily backup may be late, but not missed twice.
MIN_KEY_LENGTH = 20


class Result(NamedTuple):
    is_done: bool
    text: str  # What to do, or else what was found.


def results() -> dict[str, Result]:
    """Return each check's result, by its title."""
    skipped = Result(True, "skipped, as GO_LIVE_SKIP says")
    return {
        title: skipped if name in settings.GO_LIVE_SKIP else check()
        for name, (title, check) in CHECKS.items()
    }


def to_do(*, for_an_admin: bool) -> dict[str, str]:
    """Return what is left, by title. Only an admin learns which credentials are weak."""
    hidden = () if for_an_admin else ("Credentials", "Second factors")
    return {
        title: text
        for title, (is_done, text) in results().items()
        if not is_done and title not in hidden
    }


def _terms() -> Result:
    if terms := [quota.terms for quota in services.quotas() if quota.terms]:
        return Result(False, f"{' '.join(terms)} If your use is allowed, set GO_LIVE_SKIP=terms.")
    return Result(True, "no upstream is on a tier that restricts its use")


def _contact() -> Result:
    if re.search(r"\w\.\w", settings.OPERATOR_CONTACT):  # Either kind of address has a domain.
        return Result(True, settings.OPERATOR_CONTACT)
    return Result(
        False,
        "OPERATOR_CONTACT has no address. Set it to an email address or a website: some upstreams "
        "block callers that they cannot contact.",
    )


def _address() -> Result:
    url = urlsplit(settings.PUBLIC_URL)
    if not url.hostname or network.is_loopback(url.hostname):
        return Result(
            False,
            "PUBLIC_URL names no address that other machines can use. Put the service behind a "
            "TLS proxy, set PUBLIC_URL to its https address, and TRUSTED_PROXIES to the address "
            "that it calls from.",
        )
    if url.scheme != "https":
        return Result(
            False,
            "PUBLIC_URL is http, so keys and passwords cross the network in the clear. Put the "
            "service behind a TLS proxy, and set PUBLIC_URL to its https address.",
        )
    if not settings.TRUSTED_PROXIES:
        return Result(
            False,
            "TRUSTED_PROXIES is not set, so every request seems to come from your TLS proxy. "
            "Set it to the proxy's address.",
        )
    if any(proxies.prefixlen == 0 for proxies in settings.TRUSTED_PROXIES):
        return Result(
            False,
            "TRUSTED_PROXIES has every address, so any caller can give a false one and escape a "
            "lockout. Set it to the proxy's address.",
        )
    return Result(True, settings.PUBLIC_URL)


def _credentials() -> Result:
    problems = list(first_start.warnings())
    if 0 < len(settings.MCP_API_KEY) < MIN_KEY_LENGTH:
        problems.append(f"MCP_API_KEY could be guessed. Use {MIN_KEY_LENGTH} characters or more.")
    return Result(not problems, " ".join(problems) or "none that works is left in first-start.txt")


def _backup() -> Result:
    advice = "Run “weathermcp backup FILE” every day, and keep the files on another machine."
    if not (marker := markers.read([BACKUP_MARKER]).get(BACKUP_MARKER)):
        return Result(False, f"There has been no backup. {advice}")
    made = datetime.fromtimestamp(marker.touched_at, UTC)
    age = timesince(made, depth=1).replace("\N{NO-BREAK SPACE}", " ")
    if timezone.now() - made > MAX_BACKUP_AGE:
        return Result(False, f"The last backup is {age} old. {advice}")
    return Result(True, f"the last backup is {age} old")


def _second_factors() -> Result:
    admins = User.objects.filter(is_active=True, is_superuser=True).order_by("username")
    # An admin who has only company sign-in has no password here to be guessed.
    with_a_password = filter(User.has_usable_password, admins)
    if exposed := [admin for admin in with_a_password if not second_factor.is_set_up(admin)]:
        return Result(
            False,
            f"A password alone opens the console for {first_start.names_of(exposed)}. Have each "
            "admin set a second factor up at /accounts/2fa/.",
        )
    return Result(True, "every admin with a password has one")


# By the name that GO_LIVE_SKIP takes.
CHECKS: dict[str, tuple[str, Callable[[], Result]]] = {
    "terms": ("Terms of use", _terms),
    "contact": ("Contact", _contact),
    "address": ("Public address", _address),
    "credentials": ("Credentials", _credentials),
    "backup": ("Backup", _backup),
    "second-factors": ("Second factors", _second_factors),
}
