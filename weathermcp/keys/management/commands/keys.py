from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from weathermcp.keys import issuing
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.scopes import SCOPES, default_scopes
from weathermcp.storage import schema


class Command(BaseCommand):
    help = "Create, list or revoke API keys."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Make a key and print it.")
        create.add_argument("name")
        create.add_argument("--scope", action="append", choices=list(SCOPES))
        for option, field in (("--per-minute", "per_minute"), ("--per-day", "per_day")):
            default = getattr(ApiKey(), field)
            create.add_argument(option, type=int, default=default, help="0 means no limit.")
        actions.add_parser("list", help="Show every key's state.")
        actions.add_parser("revoke", help="Stop a key for good.").add_argument("name")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        schema.prepare()
        if action == "create":
            self.create_key(**options)
        elif action == "revoke":
            self.revoke_key(options["name"])
        else:
            self.list_keys()

    def create_key(
        self, *, name: str, scope: list[str] | None, per_minute: int, per_day: int, **_: Any
    ) -> None:
        scopes = sorted(set(scope or default_scopes()))
        key = ApiKey(name=name.strip(), scopes=scopes, per_minute=per_minute, per_day=per_day)
        try:
            key.full_clean()
        except ValidationError as error:
            problems = (f"{field}: {' '.join(said)}" for field, said in error.message_dict.items())
            raise CommandError(" ".join(problems)) from None
        self.stdout.write(issuing.issue(key))

    def revoke_key(self, name: str) -> None:
        key = ApiKey.objects.filter(name=name).first()
        if key is None:
            raise CommandError("No key has that name. `keys list` shows them.")
        if key.from_environment:
            raise CommandError("To revoke this key, unset MCP_API_KEY and restart.")
        issuing.revoke(key)
        self.stdout.write(f"Revoked {key.name}.")

    def list_keys(self) -> None:
        if settings.MCP_API_KEY:
            issuing.environment_key()
        rows = [("NAME", "STARTS WITH", "STATE", "SCOPES", "PER MINUTE", "PER DAY", "LAST USED")]
        rows += [
            (
                key.name,
                key.hint or "(environment)",
                key.state,
                ",".join(key.granted_scopes),
                str(key.per_minute or "no limit"),
                str(key.per_day or "no limit"),
                f"{key.last_used_at:%Y-%m-%d %H:%M} UTC" if key.last_used_at else "never",
            )
            for key in ApiKey.objects.all()
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            self.stdout.write("  ".join(map(str.ljust, row, widths)).rstrip())
