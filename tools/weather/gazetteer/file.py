"""Unpacks the gazetteer into the data folder, and runs queries on the unpacked file."""

import hashlib
import lzma
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

FOLDER = Path(__file__).parent
ARCHIVE_NAMES = "gazetteer-*.sqlite3.xz"  # The builder puts a digest of the content in the name.

# Other versions of the gazetteer, and the files that earlier releases kept in its place.
_OUTDATED = (
    "gazetteer-*.sqlite3",
    *(f"local-copy.{ending}" for ending in ("sqlite3", "stamp", "lock", "draft")),
    *(f"demo-places-*.{ending}" for ending in ("sqlite3", "lock", "draft")),
)


@cache
def archive() -> Path:
    """The compressed file that ships with the package."""
    (found,) = FOLDER.glob(ARCHIVE_NAMES)
    return found


def select(sql: str, *params: Any) -> list[sqlite3.Row]:
    """Run a query on a connection of its own, so that threads and forked processes share none.

    Connecting is cheap, because `immutable` tells SQLite to take no locks.
    """
    try:
        return _select(unpack(settings.WEATHERMCP_HOME), sql, params)
    except sqlite3.DatabaseError:
        # The file may be damaged, as by a copy of the data folder that was cut short.
        return _select(unpack(settings.WEATHERMCP_HOME, verify=True), sql, params)


def _select(path: Path, sql: str, params: tuple[Any, ...]) -> list[sqlite3.Row]:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        return connection.execute(sql, params).fetchall()


def unpack(folder: Path, *, verify: bool = False) -> Path:
    """Return the path of the unpacked file in this folder, unpacking it first if it is missing.

    With `verify`, a file whose content does not match the digest in its name is replaced too.

    The file gets its name only once it is whole and on the disk. The lock makes processes that
    start together take turns, and the system releases it if its holder is killed.
    """
    path = folder / archive().stem
    if path.exists() and not verify:
        return path
    try:
        with FileLock(folder / "gazetteer.lock"):
            if not path.exists() or (verify and not _is_intact(path)):
                _remove_outdated(folder)
                _decompress_to(path)
    except OSError as error:
        problem = f"The gazetteer cannot be unpacked into WEATHERMCP_HOME: {error}"
        raise ImproperlyConfigured(problem) from None
    return path


def _is_intact(path: Path) -> bool:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return digest.startswith(path.stem.removeprefix("gazetteer-"))


def _remove_outdated(folder: Path) -> None:
    for path in [path for pattern in _OUTDATED for path in folder.glob(pattern)]:
        with suppress(OSError):  # Windows refuses while another process has the file open.
            path.unlink()


def _decompress_to(path: Path) -> None:
    draft = path.with_name("gazetteer.draft")  # Overwrites what a killed process left.
    try:
        with lzma.open(archive()) as packed, draft.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
            unpacked.flush()
            os.fsync(unpacked.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
