from django.db import models

from weathermcp.family.simulation import DemoFlagged


class Upload(DemoFlagged):
    """A document that we uploaded for a store, so that the same call does not add it again.

    It holds neither the document's name nor its contents.
    """

    store_id = models.CharField(max_length=128)
    digest = models.CharField(max_length=64)
    file_id = models.CharField(max_length=128)
    is_attached = models.BooleanField(default=False)
    uploaded_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = []
        constraints = [
            models.UniqueConstraint(fields=["store_id", "digest", "simulated"], name="one_upload")
        ]

    def __str__(self) -> str:
        return self.file_id


class BorrowedFile(DemoFlagged):
    """A file that was uploaded elsewhere and added by its id. Callers may not delete it."""

    store_id = models.CharField(max_length=128)
    file_id = models.CharField(max_length=128)

    class Meta:
        default_permissions = []
        constraints = [
            models.UniqueConstraint(
                fields=["store_id", "file_id", "simulated"], name="one_borrowed_file"
            )
        ]

    def __str__(self) -> str:
        return self.file_id
