import math
import sqlite3
from contextlib import suppress
from typing import Any

from django import db
from django.core.management.base import BaseCommand, CommandError, CommandParser

from weathermcp.history import erasing, export, selection, spool
from weathermcp.keys import issuing
from weathermcp.keys.commands import key_named
from weathermcp.storage import schema

FORMATS = {"jsonl": export.as_jsonl, "csv": export.as_csv}


class Command(BaseCommand):
    help = "Export the request history, or erase one key's details from it."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        exporting = actions.add_parser("export", help="Write records to stdout, oldest first.")
        exporting.add_argument("--format", choices=list(FORMATS), default="jsonl")
        exporting.add_argument("--since", help="A date or a time in UTC: 2026-12-28, today, 11:40.")
        exporting.add_argument("--until", help="A date is included, and a time is excluded.")
        exporting.add_argument("--key", metavar="NAME")
        erase = actions.add_parser(
            "erase",
            help="Remove a key's home and named places (for a connection, its person's), and blank "
            "the arguments, answers, places and addresses in its records, for good.",
        )
        erase.add_argument("--key", metavar="NAME", required=True)

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        schema.prepare()
        if action == "export":
            self.export(**options)
        else:
            self.erase(options["key"])
        if options["key"]:
            for key in issuing.revoked_keys_once_named(options["key"].strip()):
                self.stderr.write(f"Left out: {key}, a revoked key that had this name before.")

    def export(self, *, format: str, **options: Any) -> None:
        with suppress(db.Error, sqlite3.Error):  # A read-only database can still be exported.
            spool.replay(math.inf)
        try:
            chosen = selection.select({name: options[name] for name in ("since", "until", "key")})
        except selection.BadFilter as error:
            raise CommandError(f"--{error}") from None
        self.warn_of_the_spool()
        if note := chosen.only_counted().note:
            self.stderr.write(note)
        with suppress(BrokenPipeError):  # Piped into `head`.
            for line in FORMATS[format](chosen.records(in_any_mode=True)):
                self.stdout.write(line, ending="")

    def erase(self, name: str) -> None:
        key = key_named(name)
        self.stdout.write(f"Records of {key.name} erased: {erasing.erase(key).records:,}.")
        self.stdout.write("Any home and named places of its own are removed.")
        self.warn_of_the_spool()

    def warn_of_the_spool(self) -> None:
        if waiting := spool.backlog().records:
            self.stderr.write(f"Records left out, as they still wait in the spool: {waiting:,}.")
