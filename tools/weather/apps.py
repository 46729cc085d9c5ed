from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class WeatherConfig(AppConfig):
    name = "tools.weather"

    def ready(self) -> None:
        post_migrate.connect(_load_gazetteer, sender=self)


def _load_gazetteer(**kwargs: Any) -> None:
    from tools.weather.places import loading  # Its data packages are slow to import.

    loading.load_if_outdated()
