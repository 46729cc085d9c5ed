from typing import Any

from django.apps import AppConfig
from django.db.models.signals import pre_migrate


class StorageConfig(AppConfig):
    name = "weathermcp.storage"

    def ready(self) -> None:
        pre_migrate.connect(_refuse_an_unfit_database, sender=self)


def _refuse_an_unfit_database(**kwargs: Any) -> None:
    from weathermcp.storage import schema  # Django's migrations are slow to import.

    schema.require_fit_if_new()
