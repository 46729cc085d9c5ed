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

        key_erased.connect(cleanup.remove_traces)
        server_starting.connect(_unpack_gazetteer)


def _unpack_gazetteer(*, data_folder: Path, **_: Any) -> None:
    """The first query would unpack it too, but its caller would wait for that."""
    gazetteer_file.unpack(data_folder)
