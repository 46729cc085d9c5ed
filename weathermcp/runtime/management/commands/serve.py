"""Lists `serve` among Django's commands. The `weathermcp` program runs it without Django."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from weathermcp.runtime import supervisor


class Command(BaseCommand):
    help = supervisor.HELP
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        supervisor.add_arguments(parser)

    def handle(
        self, *args: Any, host: str, port: int, workers: int, only: str | None, demo: bool, **_: Any
    ) -> None:
        supervisor.serve(
            settings.LOGGING, host=host, port=port, workers=workers, only=only, demo=demo
        )
