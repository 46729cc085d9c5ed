from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate

from weathermcp.storage import local_copy

GAZETTEER = ("City", "CityName", "Territory", "TerritoryName", "Airport")


class WeatherConfig(AppConfig):
    name = "tools.weather"

    def ready(self) -> None:
        from tools.weather.datasets import erasing
        from weathermcp.family.datasets import key_erased

        key_erased.connect(erasing.remove_traces)
        post_migrate.connect(_load_gazetteer, sender=self)
        local_copy.declare(*map(self.get_model, GAZETTEER), edition=_edition)


def _edition() -> str:
    from tools.weather.places import loading

    return loading.edition()


def _load_gazetteer(**kwargs: Any) -> None:
    from tools.weather.places import loading  # Its data packages are slow to import.

    loading.load_if_outdated()
