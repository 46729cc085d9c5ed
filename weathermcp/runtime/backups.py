"""Makes and restores backups.

A backup is a zip archive of two SQLite files, the database's snapshot and the spool. SECRET_KEY is
in a file of its own, so that the archive alone opens no second factor and no channel.
"""

import os
import signal
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django import db
from django.conf import settings
from django.core.management.base import CommandError
from django.utils.crypto import salted_hmac

from weathermcp.accounts import first_start
from weathermcp.console.go_live import BACKUP_MARKER
from weathermcp.core import data_folder, environment
from weathermcp.history import spool
from weathermcp.notifications import channels
from weathermcp.storage import markers, schema, snapshots
from weathermcp.storage.snapshots import Refused

DATABASE, SPOOL = "weathermcp.sqlite3", "spool.sqlite3"
SECRET_DIGEST = "secret-key.hmac"  # noqa: S105  It tells the archive's own secret from any other.

# zipfile raises one of these for a wrong byte, depending on the header that it falls in.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


def secret_beside(archive: Path) -> Path:
    return Path(f"{archive.resolve()}.secret")


@contextmanager
def as_a_command() -> Iterator[None]:
    """End the command with a plain message if the block fails, and leave no draft behind."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (Refused, OSError, sqlite3.Error, db.DataError, db.IntegrityError) as error:
        raise CommandError(error) from None
    except KeyboardInterrupt:
        raise CommandError("Interrupted.") from None
    finally:
        data_folder.discard_new_secret()


def back_up(archive: Path) -> list[str]:
    """Write the archive and its secret, and return the tables that had to be left out."""
    _require_a_place_for(archive)
    archive = archive.resolve()  # Write through a link, and not over it.
    _require_the_services_data()
    _require_a_whole_spool()
    began = time.time()
    with TemporaryDirectory(prefix=".backup-", dir=archive.parent) as name:
        folder = Path(name)
        with spool.copied_to(folder / SPOOL):
            left_out = snapshots.take(folder / DATABASE)
        snapshots.check(folder / DATABASE)
        with snapshots.opened(folder / DATABASE):
            _note_a_backup(began)
        with ZipFile(folder / "archive", "w", ZIP_DEFLATED, compresslevel=1) as zipped:
            zipped.writestr(SECRET_DIGEST, _digest(settings.SECRET_KEY))
            zipped.write(folder / DATABASE, DATABASE)
            zipped.write(folder / SPOOL, SPOOL)
        (folder / "secret").write_text(settings.SECRET_KEY, "utf-8")
        _put_in_place({folder / "secret": secret_beside(archive), folder / "archive": archive})
    _note_a_backup(began)
    return left_out


def restore(archive: Path, secret_file: Path | None) -> None:
    """Fill the empty database. With no `secret_file`, this installation keeps its own secret."""
    if not archive.is_file():
        raise Refused(f"There is no file {archive}.")
    with _reading(archive) as zipped:
        digest = zipped.read(SECRET_DIGEST).decode()
    secret = _secret_for(digest, secret_file) if secret_file else settings.SECRET_KEY
    snapshots.require_empty()
    _require_a_whole_spool()  # It is written last, when a refusal would come too late.
    with TemporaryDirectory(prefix=".restore-", dir=settings.WEATHERMCP_HOME) as name:
        folder = Path(name)
        with _reading(archive) as zipped:
            for member in (DATABASE, SPOOL):
                zipped.extract(member, folder)
                snapshots.check(folder / member)
        try:
            snapshots.load(folder / DATABASE)  # SQLite finishes its copy even if interrupted.
            if not environment.text("SECRET_KEY"):
                data_folder.store_secret(settings.WEATHERMCP_HOME, secret)
            spool.merge(folder / SPOOL)
        except (OSError, sqlite3.Error, KeyboardInterrupt) as error:
            if not snapshots.tables_in_use():
                raise
            raise Refused(
                f"The database is filled, but the restore stopped ({str(error) or 'interrupted'}) "
                "before its secret and spool were both written. Restore again, into a new database."
            ) from None


def _require_a_place_for(archive: Path) -> None:
    if not archive.parent.is_dir():
        raise Refused(f"There is no folder {archive.parent}.")
    if archive.is_dir():
        raise Refused(f"{archive} is a folder. Name a file, such as {archive / 'backup.zip'}.")
    if archive.exists() and not archive.is_file():  # Such as /dev/stdout, which would be replaced.
        raise Refused(f"{archive} is a device or a pipe. Name a file.")
    if archive.exists() and archive.stat().st_size:
        try:
            with _reading(archive) as zipped:
                zipped.getinfo(SECRET_DIGEST)
        except Refused:
            raise Refused(f"{archive} exists, and is no backup. Choose another name.") from None


def _require_the_services_data() -> None:
    """A scheduled job often lacks the service's settings, and would back up the wrong data."""
    advice = "Run this as the service's user, with the service's settings."
    if not snapshots.tables_in_use():
        raise Refused(
            f"The database is empty, so WEATHERMCP_HOME ({settings.WEATHERMCP_HOME}) or "
            f"DATABASE_URL may be wrong. {advice}"
        )
    if data_folder.is_secret_new():
        raise Refused(f"SECRET_KEY is not set, and {settings.WEATHERMCP_HOME} has none. {advice}")
    if schema.has_pending_migrations():
        return
    if problem := first_start.check_secret_key():
        raise Refused(problem)
    if set(map(channels.problem_of, channels.listed())) == {channels.UNREADABLE}:
        raise Refused(
            f"This SECRET_KEY opens none of the channels' addresses. {advice} If their secret is "
            "lost for good, remove them with `weathermcp channels remove`."
        )


def _require_a_whole_spool() -> None:
    try:
        if spool.exists():
            snapshots.check(spool.path())
    except sqlite3.OperationalError:  # It is locked or out of reach, which is not damage.
        raise
    except sqlite3.DatabaseError as error:
        raise Refused(f"{spool.path()} is damaged ({error}). Move it away first.") from None


def _note_a_backup(began: float) -> None:
    with suppress(db.Error):  # It may be a read-only replica, or from before there were markers.
        markers.touch(BACKUP_MARKER, at=began)


def _put_in_place(drafts: dict[Path, Path]) -> None:
    """Replace an earlier backup only once all of the new one is on the disk."""
    for draft in drafts:
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
    for draft, path in drafts.items():
        draft.replace(path)


@contextmanager
def _reading(archive: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(archive) as zipped:
            yield zipped
    except (*_DAMAGE, sqlite3.DatabaseError) as error:
        raise Refused(f"{archive} is damaged, or is no backup of weathermcp: {error}") from None


def _secret_for(digest: str, file: Path) -> str:
    if _digest(settings.SECRET_KEY) == digest:
        return str(settings.SECRET_KEY)
    if environment.text("SECRET_KEY"):
        raise Refused(f"SECRET_KEY is not the backup's. Set it to the text in {file}, or unset it.")
    if not file.exists():
        raise Refused(
            f"The backup's secret is missing: {file}. Name its file with --secret-file. If it is "
            "lost for good, use --without-secret, and set second factors and channels up again."
        )
    secret = file.read_text("utf-8-sig", errors="replace").strip()
    if _digest(secret) != digest:
        raise Refused(f"{file} is not this backup's secret. Name its file with --secret-file.")
    return secret


def _digest(secret: str) -> str:
    return salted_hmac("weathermcp.backup", "", secret, algorithm="sha256").hexdigest()
