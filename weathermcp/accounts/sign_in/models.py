from django.db import models


class CacheRow(models.Model):
    """The table of Django's DatabaseCache. As a model, it is made by `migrate`."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.cache_key
