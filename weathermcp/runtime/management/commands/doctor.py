from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from weathermcp.runtime import diagnosis
from weathermcp.simulation.host import demo_mode


class Command(BaseCommand):
    help = "Check the settings, the database, the broker and each upstream."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--demo", action="store_true", help="Simulate every upstream.")

    def handle(self, *args: Any, demo: bool, **_: Any) -> None:
        styles = {"ok": self.style.SUCCESS, "warn": self.style.WARNING, "FAIL": self.style.ERROR}
        if demo:
            self.stdout.write("The upstreams are simulated.")
        failures = 0
        with demo_mode(demo):
            for verdict, subject, detail in diagnosis.findings():
                failures += verdict == "FAIL"
                line = f"{styles[verdict](verdict.ljust(4))}  {subject}"
                self.stdout.write(f"{line}: {detail}" if detail else line)
        if failures:
            raise CommandError(f"{failures} of the checks failed.")
