"""Adds a file to a store once, however often it is asked to, and leaves no orphaned upload.

OpenAI has no idempotency key, so `Upload` remembers which file each document became.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.utils import timezone

from tools.vector_stores import api
from tools.vector_stores.api import Json
from tools.vector_stores.client import NotFound, StoreFile
from tools.vector_stores.documents import Document
from tools.vector_stores.models import BorrowedFile, Upload
from weathermcp.family import ServiceError, ToolError, Unavailable
from weathermcp.family.storage import delete_in_batches
from weathermcp.family.upstream import Busy, one_at_a_time, seconds_left, sleep

# The time that is reserved for each later request: the attach, and the cleanup if that fails.
STEP_SECONDS = 2.0
POLL_SECONDS = 0.5
SHORTEST_POLL_SECONDS = 0.1
ORPHAN_AFTER = timedelta(minutes=1)  # No call lasts this long.
REMEMBERED_FOR = timedelta(days=365)


def add_document(store_id: str, document: Document, attributes: Json | None) -> StoreFile:
    digest = document.digest()
    with _lock(store_id, digest):
        rows = Upload.objects.in_this_mode().filter(store_id=store_id, digest=digest)
        if (earlier := rows.first()) and (found := _reconcile(earlier)):
            return _add_again(store_id, found, attributes)
        api.get_store(store_id)  # Check the store first, so that a wrong id costs no upload.
        if earlier and earlier.is_attached:
            with suppress(NotFound):  # It was removed from the store, and perhaps deleted too.
                return api.attach(store_id, earlier.file_id, attributes)
            rows.delete()
        file_id = api.upload(document, spare_seconds=2 * STEP_SECONDS).id
        try:
            rows.create(store_id=store_id, digest=digest, file_id=file_id)
            attached = api.attach(store_id, file_id, attributes, spare_seconds=STEP_SECONDS)
        except Exception:
            # If this fails too, `remove_orphans` finds the row.
            with suppress(ToolError, ServiceError):
                _discard(file_id)
            raise
        rows.update(is_attached=True)
        return attached


def add_uploaded(store_id: str, file_id: str, attributes: Json | None) -> StoreFile:
    """Attach a file that OpenAI already has. It is the caller's own, so it is never deleted."""
    with _lock(store_id, file_id):
        if found := _in_the_store(store_id, file_id):
            return _add_again(store_id, found, attributes)
        if not Upload.objects.in_this_mode().filter(file_id=file_id).exists():
            # Note this before the attach, which can seem to fail and yet take effect.
            BorrowedFile.objects.in_this_mode().get_or_create(store_id=store_id, file_id=file_id)
        return api.attach(store_id, file_id, attributes)


def delete(store_id: str, file_id: str) -> None:
    """Delete a file from OpenAI, and so from every store, but only if it belongs to this one."""
    if _in_the_store(store_id, file_id):
        if BorrowedFile.objects.in_this_mode().filter(store_id=store_id, file_id=file_id).exists():
            raise ToolError(
                "Nothing was deleted: this file was uploaded elsewhere, and only added here by its "
                "id. Leave delete_file out to take it out of the store."
            )
        # Delete before detaching, so that a retry after a failure still finds the file in the
        # store.
        with suppress(NotFound):
            api.delete_upload(file_id)
        with suppress(NotFound):  # Deleting it may have done this already.
            api.detach(store_id, file_id)
    elif not _is_deleted_already(store_id, file_id):
        raise NotFound(f"Nothing was deleted. {api.NOT_IN_THE_STORE}")


def wait_until_indexed(store_id: str, file: StoreFile) -> StoreFile:
    """Poll the file until indexing has ended or the call's time is nearly up."""
    while file.status == "in_progress":
        pause = max(SHORTEST_POLL_SECONDS, file._poll_after or POLL_SECONDS)
        if seconds_left() < pause + 1:
            break
        sleep(pause)
        try:
            file = api.get_file(store_id, file.id)
        except (ToolError, ServiceError):
            break  # The file is attached, and the caller must hear of that.
    return file


def remove_orphans() -> None:
    """Delete the uploads that an outage or a crash kept from reaching their store."""
    unsettled = Upload.objects.in_this_mode().filter(is_attached=False)
    for upload in list(unsettled.filter(uploaded_at__lt=timezone.now() - ORPHAN_AFTER)):
        with suppress(ToolError, ServiceError), _lock(upload.store_id, upload.digest):
            _reconcile(upload)


def forget_old_uploads() -> None:
    delete_in_batches(Upload.objects.filter(uploaded_at__lt=timezone.now() - REMEMBERED_FOR))


@contextmanager
def _lock(store_id: str, subject: str) -> Iterator[None]:
    try:
        with one_at_a_time(f"vector-store-file:{store_id}:{subject}"):
            yield
    except Busy as error:
        raise Unavailable(f"The file was not added, as {error}. Try again.") from None


def _reconcile(upload: Upload) -> StoreFile | None:
    """Return an upload's file if it is in its store, and delete the upload if it never got there.

    An upload that was once attached is kept, because a caller has its id and may use it elsewhere.
    """
    if found := _in_the_store(upload.store_id, upload.file_id):
        Upload.objects.filter(pk=upload.pk).update(is_attached=True)
    elif not upload.is_attached:
        _discard(upload.file_id)
    return found


def _add_again(store_id: str, found: StoreFile, attributes: Json | None) -> StoreFile:
    if found.status in ("failed", "cancelled"):
        api.detach(store_id, found.id)
        return api.attach(store_id, found.id, attributes)
    if attributes and attributes != found.undeclared("attributes"):
        return api.set_attributes(store_id, found.id, attributes)
    return found


def _in_the_store(store_id: str, file_id: str) -> StoreFile | None:
    with suppress(NotFound):
        return api.get_file(store_id, file_id)
    return None


def _is_deleted_already(store_id: str, file_id: str) -> bool:
    """Whether we uploaded the file for that store and it is gone, as after an earlier deletion."""
    if not Upload.objects.in_this_mode().filter(store_id=store_id, file_id=file_id).exists():
        return False
    with suppress(NotFound):
        api.get_upload(file_id)
        return False
    return True


def _discard(file_id: str) -> None:
    with suppress(NotFound):
        api.delete_upload(file_id)
    Upload.objects.in_this_mode().filter(file_id=file_id).delete()
