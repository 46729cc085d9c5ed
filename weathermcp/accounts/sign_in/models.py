from django.db import models


class CacheRow(models.Model):
    """The table of Django's DatabaseCache, declared as a model so that `migrate` creates it."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.cache_key
