"""The data folder: keeps our files in it private, and holds the generated SECRET_KEY."""

import os
import secrets
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.dispatch import Signal

SECRET_FILE = "secret-key"  # noqa: S105  A file's name.

# `serve` and `stdio` send this before they take calls, with the path in `data_folder`. A tool
# family can then put there the files that its calls will need.
server_starting = Signal()

_SQLITE_ENDINGS = ("", "-wal", "-shm", "-journal")
# The files whose modes `prepare` tightens. Any other file in the folder is the operator's own.
_OUR_FILES = (
    *(
        f"{database}{ending}"
        for database in ("weathermcp.sqlite3", "spool.sqlite3")
        for ending in _SQLITE_ENDINGS
    ),
    *(SECRET_FILE, "first-start.txt", "startup.lock", "spool.lock"),
    *("broker", "broker/*.msg", "broker/control", "broker/control/*.exchange"),
)

_new_secret_files: list[Path] = []  # Those that this process has created.


def prepare(path: Path) -> Path:
    """Create the folder, and let only this user read our present and future files."""
    # SQLite, kombu and filelock choose their own modes, and only the umask reaches them all.
    os.umask(0o077)
    make_folder(path)
    _make_private(file for pattern in _OUR_FILES for file in path.glob(pattern))
    return path


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        problem = f"WEATHERMCP_HOME cannot be used: {error.strerror}: {path}"
        raise ImproperlyConfigured(problem) from None
    if not os.access(path, os.W_OK):
        raise ImproperlyConfigured(f"WEATHERMCP_HOME is not writable: {path}")
    return path


def make_database_private(path: Path) -> None:
    """Let only this user read a SQLite file and its journals, wherever DATABASE_URL puts them."""
    _make_private(Path(f"{path}{ending}") for ending in _SQLITE_ENDINGS)


def stored_secret(folder: Path) -> str:
    path = folder / SECRET_FILE
    if not path.exists():
        _create_secret(path)
    return path.read_text("utf-8").strip()


def _create_secret(path: Path) -> None:
    """Link a finished file, so that processes which start together agree on one secret."""
    draft = path.with_suffix(f".{secrets.token_hex(8)}")
    try:
        draft.touch(0o600)
        # Windows lets nobody read a temporary file while it is open, under any of its names.
        draft.write_text(secrets.token_urlsafe(50), "utf-8")
        path.hardlink_to(draft)
        _new_secret_files.append(path)
    except FileExistsError:
        pass
    except OSError as error:  # The disk is full, or is one with no hard links, such as exFAT.
        raise ImproperlyConfigured(
            f"{path} cannot be made: {error.strerror}. Set SECRET_KEY, or move WEATHERMCP_HOME."
        ) from None
    finally:
        with suppress(OSError):  # On Windows, another process may be reading the secret.
            draft.unlink()


def store_secret(folder: Path, secret: str) -> None:
    """Make this the folder's secret. One that was there already is kept, under another name."""
    path = folder / SECRET_FILE
    if stored_secret(folder) != secret:
        if not is_secret_new():
            path.rename(path.with_suffix(f".replaced-{secrets.token_hex(4)}"))
        path.write_text(secret, "utf-8")
    _new_secret_files.clear()


def is_secret_new() -> bool:
    """Return whether this process generated the secret, since it found none."""
    return bool(_new_secret_files)


def discard_new_secret() -> None:
    """Delete the secret's file, but only if this process created it."""
    while _new_secret_files:
        _new_secret_files.pop().unlink(missing_ok=True)


def _make_private(paths: Iterable[Path]) -> None:
    if sys.platform == "win32":  # It has no modes. A user's profile folder is private as a whole.
        return
    for path in paths:
        with suppress(OSError):  # It may be gone, or on a file system that has no modes.
            found = path.lstat()
            is_ours = found.st_uid == os.geteuid() and not stat.S_ISLNK(found.st_mode)
            if is_ours and found.st_mode & 0o077:
                path.chmod(found.st_mode & 0o700)
