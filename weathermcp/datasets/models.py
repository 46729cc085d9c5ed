"""The table in which every dataset stores its rows."""

from django.db import models

from weathermcp.storage.models import DemoFlagged

MAX_NAME = 40  # Of a dataset or a provider.
MAX_ID = 100  # Of a subject.


class StoredData(DemoFlagged):
    """What one dataset holds about one subject, such as a place's forecast.

    `subject` is an id and not a foreign key, so that a family's tables can change on their own.
    """

    dataset = models.CharField(max_length=MAX_NAME)
    subject = models.CharField(max_length=MAX_ID)
    variant = models.CharField(max_length=40, blank=True)
    label = models.TextField(help_text="The subject's name, for people.")
    provider = models.CharField(max_length=MAX_NAME)
    fetched_at = models.DateTimeField("fetched")
    data = models.BinaryField(help_text="As the dataset encodes it.")

    class Meta:
        verbose_name = "stored report"
        default_permissions = []
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "dataset", "variant", "simulated"], name="one_stored_data"
            )
        ]

    def __str__(self) -> str:
        return f"{self.dataset.capitalize()} for {self.label}"
