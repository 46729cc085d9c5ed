"""Makes the first admin and the first key, and shows them once: on a terminal, or in a file."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import structlog
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone
from django.utils.crypto import get_random_string

from weathermcp.core import data_folder, environment
from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.keys import issuing, snippets
from weathermcp.keys.models import ApiKey, digest_of
from weathermcp.protocol.scopes import default_scopes
from weathermcp.storage.schema import startup_lock

ADMIN_NAME = "admin"
KEY_NAME = "first-key"
MAX_NAMES = 5
PASSWORD_GONE = f"The password left this file when {ADMIN_NAME} first signed in."
TO_RESET = f"If it is lost, run: weathermcp changepassword {ADMIN_NAME}"
_PASSWORD_LINE = re.compile(r"^Password: .*$", re.MULTILINE)

log = structlog.get_logger()


def welcome(base_url: str) -> None:
    if User.objects.exists():
        _remove_a_used_password()
        return
    admin = User(username=ADMIN_NAME, is_staff=True, is_superuser=True)
    admin.set_password(password := get_random_string(20))  # Too slow for the transaction.
    # In one transaction, so that credentials which could not be shown are not kept either.
    with startup_lock(), transaction.atomic():
        if User.objects.exists():
            return
        admin.save()
        lines = [f"Admin:    {base_url}/admin/", f"Username: {ADMIN_NAME}", f"Password: {password}"]
        # There may be no default scope, if an operator's family has replaced `weather`.
        if default_scopes() and not ApiKey.objects.filter(name=KEY_NAME).exists():
            url = f"{base_url}/mcp"
            key = issuing.issue(ApiKey(name=KEY_NAME, note="Made at the first start."))
            lines += ["", f"MCP URL:  {url}", f"API key:  {key}"]
            lines += ["", "To connect Claude Code:", snippets.claude_code_command(url, key)]
        _show("\n".join(lines) + "\n")


def warnings() -> Iterator[str]:
    """Say what to do while first-start.txt holds a password or a live key."""
    _remove_a_used_password()
    text = _read()
    if _PASSWORD_LINE.search(text):
        yield f"{_path()} holds the admin's password. Sign in once, which removes it."
    for secret in set(re.findall(rf"{KEY_PREFIX}\w+", text)):
        digest = digest_of(secret)
        for key in ApiKey.objects.with_secret(digest).filter(revoked_at=None):
            ends = key.end_of_secret(digest)
            if ends is None or ends > timezone.now():
                yield f"{_path()} holds the live key {key}. Keep it elsewhere, and delete the file."


def check_secret_key() -> str:
    """Say what is wrong if the stored second factors need another SECRET_KEY, or return "".

    If this process has just generated a secret, it is deleted to make way for the right one.
    """
    from weathermcp.accounts.sign_in import second_factor

    if not (users := second_factor.users_with_unreadable_secrets()):
        return ""
    data_folder.discard_new_secret()
    path = settings.WEATHERMCP_HOME / data_folder.SECRET_FILE
    if environment.text("SECRET_KEY"):
        cause = "SECRET_KEY is set to a different one"
    else:
        cause = f"{path} holds a different one" if path.exists() else f"{path} is missing"
    return (
        f"The second factors of {names_of(users)} cannot be read without the "
        f"secret key that they were stored with, and {cause}. Copy the file "
        f"{data_folder.SECRET_FILE} from the old data folder, or set SECRET_KEY to the old value, "
        "which a backup's .secret file holds. If it is lost for good, run "
        "`weathermcp second-factor remove --unreadable`: those people then sign in without a code "
        "until they set up a new one."
    )


def names_of(users: list[User]) -> str:
    more = f" and {len(users) - MAX_NAMES} more" if len(users) > MAX_NAMES else ""
    return ", ".join(user.username for user in users[:MAX_NAMES]) + more


@receiver(user_logged_in)
def _when_someone_signs_in(user: User, **kwargs: Any) -> None:
    if user.username == ADMIN_NAME:
        _remove_the_password()


def _show(credentials: str) -> None:
    if _has_a_terminal():
        print(
            f"\nThis is the first start. Keep these, as they are not shown again.\n\n{credentials}"
        )
        return
    # Output that is not a terminal usually ends up in a log.
    _write(credentials)
    print(f"The admin's password and a first API key are in {_path()}")
    print("Keep the password, as it leaves that file at the first sign-in.", flush=True)


def _has_a_terminal() -> bool:
    """`isatty` would not do: Windows says yes for NUL, where the password would be lost."""
    with suppress(OSError):
        os.get_terminal_size()
        return True
    return False


def _remove_a_used_password() -> None:
    """Remove the password if the admin has signed in, which may have been on another machine."""
    is_unused = User.objects.filter(username=ADMIN_NAME, last_login=None).exists()
    # A database with no users may be the wrong one, so it is no reason to remove the password.
    if not is_unused and User.objects.exists():
        _remove_the_password()


def _remove_the_password() -> None:
    text, found = _PASSWORD_LINE.subn(f"{PASSWORD_GONE}\n{TO_RESET}", _read())
    if found:
        try:
            _write(text)
        except OSError as error:  # A full disk must not keep the admin out.
            log.warning("the password is still in first-start.txt", reason=error.strerror)


def _read() -> str:
    with suppress(OSError):
        return _path().read_text("utf-8", errors="replace")
    return ""


def _write(text: str) -> None:
    with tempfile.TemporaryDirectory(dir=settings.WEATHERMCP_HOME) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        draft.write_text(text, "utf-8")
        draft.replace(_path())


def _path() -> Path:
    return Path(settings.WEATHERMCP_HOME, "first-start.txt")
