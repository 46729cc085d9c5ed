"""The base of a management command with actions, and how one names a key or an owner."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from weathermcp import simulation
from weathermcp.keys import limits
from weathermcp.keys.models import ApiKey, Owner, Unchangeable, environment_key
from weathermcp.storage import schema


class ActionCommand(BaseCommand):
    """A command with actions, as `places add`. Each is a method, which is given the options.

    The database is made ready first, and a ValidationError ends the command with its messages.
    """

    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        self._actions = parser.add_subparsers(dest="action", required=True)
        self.add_actions()

    def add_actions(self) -> None:
        raise NotImplementedError

    def add_action(
        self, name: str, help: str, *, calls_upstreams: bool = False, **for_argparse: Any
    ) -> CommandParser:
        """Declare the action that the method `run_NAME` does."""
        parser = self._actions.add_parser(name, help=help, description=help, **for_argparse)
        # Before Python 3.14, argparse takes a value such as -33.87,151.21 for a flag.
        parser._negative_number_matcher = re.compile(r"-\.?\d")
        if calls_upstreams:
            parser.add_argument("--demo", action="store_true", help="Simulate every upstream.")
        return parser

    def handle(self, *args: Any, action: str, demo: bool = False, **options: Any) -> None:
        schema.prepare()
        if settings.MCP_API_KEY:
            environment_key()
        if demo:
            simulation.start_demo()
        try:
            with limits.fair_share():
                getattr(self, f"run_{action}")(**options)
        except ValidationError as error:
            problems = error.messages
            if hasattr(error, "error_dict"):
                problems = [
                    f"{name}: {' '.join(said)}" for name, said in error.message_dict.items()
                ]
            raise CommandError("\n".join(map(_printable, problems))) from None
        except Unchangeable as error:
            raise CommandError(_printable(str(error))) from None

    def say(self, text: str) -> None:
        self.stdout.write(_printable(text))

    def warn(self, text: str) -> None:
        if text:
            self.stderr.write(_printable(text), str)

    def json(self, value: Any) -> None:
        self.stdout.write(orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())

    def table(self, rows: Iterable[Sequence[str]]) -> None:
        rows = list(rows)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            self.say("  ".join(map(str.ljust, row, widths)).rstrip())


def add_owner_flags(
    parser: CommandParser, *, personal: bool = False, required: bool = False
) -> None:
    """Add the flags that name an owner.

    `required` demands one of them. `personal` demands one too, and leaves `--team` out.
    """
    flags = parser.add_mutually_exclusive_group(required=personal or required)
    flags.add_argument("--key", metavar="NAME", help="An API key.")
    flags.add_argument("--person", metavar="USERNAME", help="A person, and all their connections.")
    if not personal:
        flags.add_argument("--team", help="Every key and person of a team.")
    flags.add_argument("--stdio", action="store_true", help="The user of `weathermcp stdio`.")


def owner_in(options: Mapping[str, Any]) -> Owner:
    """The owner that the flags name. With no flag, it is everyone."""
    if options["stdio"]:
        return Owner(Owner.STDIO)
    if options["key"] is None:
        return Owner.named(person=options["person"], team=options.get("team"))
    return Owner.of_key(key_named(options["key"]))


def key_named(name: str) -> ApiKey:
    key = ApiKey.objects.filter(name=name.strip()).first()
    if key is None:
        raise CommandError("No key has that name. `keys list` shows them.")
    return key


def _printable(text: str) -> str:
    """A name may come from anyone, and a terminal would obey an escape sequence in it."""
    return "".join(each if each.isprintable() else " " for each in text)
