from pathlib import Path
from typing import Any

from django.apps import AppConfig

from tools.weather.gazetteer import file as gazetteer_file
from weathermcp.family import server_starting


class WeatherConfig(AppConfig):
    name = "tools.weather"

    def ready(self) -> None:
        from tools.weather.datasets import cleanup
        from weathermcp.family.datasets import key_erased
        from weathermcp.family.storage import owner_erased

        owner_erased.connect(_erase_profile)
        key_erased.connect(cleanup.remove_traces)
        server_starting.connect(_prepare)


def _erase_profile(*, owner: Any, **_: Any) -> None:
    from tools.weather.profiles import saved
    from tools.weather.watches import saving

    saved.erase(owner.pk)
    saving.erase(owner)


def _prepare(*, data_folder: Path, **_: Any) -> None:
    """Unpack the gazetteer, so that no caller waits for it, and refuse a bad default preference."""
    from tools.weather.profiles import values

    gazetteer_file.unpack(data_folder)
    values.of_server()
