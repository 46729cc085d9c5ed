"""The `stdio` command. `__main__` runs it before Django is set up, which a relay can do without."""

from typing import Any, BinaryIO

import django
from django.core.management.base import BaseCommand, CommandError, CommandParser

from weathermcp.core import environment
from weathermcp.gateway import stdio


class Command(BaseCommand):
    help = "Speak MCP on stdin and stdout, from the local data or relayed to a server."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--scope", action="append", help="By default, weather and preferences. May be repeated."
        )
        parser.add_argument(
            "--tool",
            action="append",
            help="Offer only this tool. May be repeated. Without --scope, it brings its scope.",
        )
        parser.add_argument("--url", help="Relay to this endpoint, with the key in WEATHERMCP_KEY.")
        parser.add_argument("--demo", action="store_true", help="Simulate every upstream.")

    def handle(
        self,
        *args: Any,
        scope: list[str] | None,
        tool: list[str] | None,
        url: str | None,
        demo: bool,
        **_: Any,
    ) -> None:
        if url and (scope or tool or demo):
            raise CommandError("With --url, the server decides the scopes, the tools and the data.")
        if url and not url.startswith(("http://", "https://")):
            raise CommandError("--url must start with http:// or https://.")
        output = stdio.claim_stdout()
        if url:
            relay = stdio.Relay(url, environment.header_text("WEATHERMCP_KEY"))
            stdio.serve(relay, stdio.LONGEST_RELAYED_LINE, output)
        else:
            _serve_locally(scope or [], tool or [], demo, output)


def _serve_locally(scopes: list[str], tools: list[str], demo: bool, output: BinaryIO) -> None:
    django.setup()
    from weathermcp.gateway.local import Local
    from weathermcp.protocol.scopes import SCOPES, default_scopes_of_stdio
    from weathermcp.protocol.tools import TOOLS, largest_body, read_tool_list, scopes_for

    if unknown := [name for name in scopes if name not in SCOPES]:
        raise CommandError(f"There is no scope {unknown[0]}. Choose from: {', '.join(SCOPES)}.")
    try:
        tools = read_tool_list(tools, scopes or SCOPES)
    except ValueError as error:
        raise CommandError(error) from None
    for name in tools:
        if setting := TOOLS[name].missing_setting():
            raise CommandError(f"{name} is off until {setting} is set.")
    scopes = scopes or scopes_for(tools) or default_scopes_of_stdio()
    if demo:
        from weathermcp import simulation

        simulation.start_demo()
    local = Local(scopes, tools)
    stdio.serve(local, largest_body(local.caller), output)
    local.finish()
    if local.not_ready:
        raise CommandError(local.not_ready)
