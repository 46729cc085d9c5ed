import math
import sqlite3
from contextlib import suppress
from typing import Any

from django import db
from django.core.management.base import BaseCommand, CommandParser

from weathermcp.history import catching_up, export, spool
from weathermcp.history.models import Record
from weathermcp.storage import schema

FORMATS = {"jsonl": export.as_jsonl, "csv": export.as_csv}


class Command(BaseCommand):
    help = "Export the request history."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        exporting = actions.add_parser("export", help="Write every record to stdout, oldest first.")
        exporting.add_argument("--format", choices=list(FORMATS), default="jsonl")

    def handle(self, *args: Any, **options: Any) -> None:
        schema.prepare()
        with suppress(db.Error, sqlite3.Error):  # A database that is read-only can be exported.
            catching_up.catch_up(math.inf)
        if waiting := spool.backlog().records:
            self.stderr.write(f"Records left out, as they still wait in the spool: {waiting:,}.")
        with suppress(BrokenPipeError):  # Piped into `head`.
            for line in FORMATS[options["format"]](Record.objects.all()):
                self.stdout.write(line, ending="")
