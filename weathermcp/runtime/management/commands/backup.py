from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from weathermcp.runtime import backups


class Command(BaseCommand):
    help = "Write the database and the spool to FILE, and the secret key to FILE.secret."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="Such as weathermcp.zip.")

    def handle(self, *args: Any, file: Path, **_: Any) -> None:
        with backups.as_a_command():
            left_out = backups.back_up(file)
        self.stdout.write(f"Backed up to {file}.")
        self.stdout.write(f"Keep {backups.secret_beside(file)} too, in another place.")
        if left_out:
            self.stderr.write(
                f"These tables were left out, as no installed app has them: {', '.join(left_out)}. "
                "If you need them, add their family to EXTRA_TOOL_FAMILIES, and back up again."
            )
