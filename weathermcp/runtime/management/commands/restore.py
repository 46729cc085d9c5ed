from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import connection

from weathermcp.runtime import backups


class Command(BaseCommand):
    help = "Fill an empty database from a backup. It may be of the other kind."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="What `backup` wrote.")
        secret = parser.add_mutually_exclusive_group()
        secret.add_argument("--secret-file", type=Path, help="By default, FILE.secret.")
        secret.add_argument(
            "--without-secret",
            action="store_true",
            help="For a lost secret. Second factors and channels then have to be set up again.",
        )

    def handle(
        self, *args: Any, file: Path, secret_file: Path | None, without_secret: bool, **_: Any
    ) -> None:
        with backups.as_a_command():
            secret_file = secret_file or backups.secret_beside(file)
            backups.restore(file, None if without_secret else secret_file)
        self.stdout.write(f"Restored {file} to {connection.display_name}.")
        if without_secret:
            self.stdout.write("Before `serve`, run `weathermcp second-factor remove --unreadable`.")
            self.stdout.write("Then remove each of `weathermcp channels list`, and add it again.")
