from django.db import models

from weathermcp.storage.models import DemoFlagged


class StoredData(DemoFlagged):
    """What one dataset holds about one subject, such as a place's forecast.

    The subject is named and not linked to, so that its family's tables can change without this one.
    """

    dataset = models.CharField(max_length=40)
    subject = models.CharField(max_length=100)
    variant = models.CharField(max_length=40, blank=True)
    label = models.TextField(help_text="The subject's name, for people.")
    provider = models.CharField(max_length=40)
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
