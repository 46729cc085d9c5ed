from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from weathermcp.core import environment
from weathermcp.core.data_folder import server_starting
from weathermcp.gateway import stdio
from weathermcp.protocol.scopes import SCOPES, default_scopes
from weathermcp.simulation import demo_mode
from weathermcp.storage import schema


class Command(BaseCommand):
    help = "Speak MCP on stdin and stdout, from the local data or relayed to a server."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--scope", action="append", choices=list(SCOPES))
        parser.add_argument("--url", help="Relay to this endpoint, with the key in WEATHERMCP_KEY.")
        parser.add_argument("--demo", action="store_true", help="Simulate every upstream.")

    def handle(
        self, *args: Any, scope: list[str] | None, url: str | None, demo: bool, **_: Any
    ) -> None:
        if url and (scope or demo):
            raise CommandError("With --url, the server decides the scopes and the data.")
        if url and not url.startswith(("http://", "https://")):
            raise CommandError("--url must start with http:// or https://.")
        output = stdio.claim_stdout()
        if url:
            stdio.serve(stdio.Relay(url, environment.header_text("WEATHERMCP_KEY")), output)
            return
        schema.prepare()
        server_starting.send(self, data_folder=settings.WEATHERMCP_HOME)
        with demo_mode(demo):
            stdio.serve(stdio.Local(scope or default_scopes()), output)
