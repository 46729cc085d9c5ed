from argparse import SUPPRESS, ArgumentTypeError, _MutuallyExclusiveGroup
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from weathermcp.accounts import status
from weathermcp.keys import issuing
from weathermcp.keys.commands import ActionCommand, key_named
from weathermcp.keys.models import ENVIRONMENT_NAME, TERMS, ApiKey
from weathermcp.protocol.scopes import SCOPES


class Command(ActionCommand):
    help = "Create, list, change, rotate or revoke API keys."

    def add_actions(self) -> None:
        def for_one_key(action: str, help: str) -> CommandParser:
            one = self.add_action(action, help, argument_default=SUPPRESS)
            one.add_argument("name")
            return one

        create = for_one_key("create", "Make a key and print it.")
        _add_terms(create)
        create.set_defaults(per_minute=ApiKey().per_minute, per_day=ApiKey().per_day)
        listing = self.add_action("list", "Show every key's state.")
        listing.add_argument("--json", action="store_true")
        update = for_one_key("update", "Change what is given, and nothing else.")
        update.add_argument("--name", dest="new_name", metavar="NEW_NAME")
        _add_terms(update).add_argument(
            "--all-tools",
            dest="tools",
            action="store_const",
            const=[],
            help="Remove the tool list, so that the key has all that its scopes allow.",
        )
        for_one_key("pause", "Refuse a key until it is resumed.")
        for_one_key("resume", "Accept a paused key again.")
        for_one_key("rotate", "Give a key a new secret, and print it.").add_argument(
            "--overlap-hours",
            type=int,
            default=issuing.DEFAULT_OVERLAP_HOURS,
            help="How long the old secret, and at most any older one, keeps working. "
            "Default: %(default)s.",
        )
        for_one_key("revoke", "Stop a key for good.")

    def run_create(self, **options: Any) -> None:
        key = issuing.new_key(_terms_in(options))
        self.show(key, issuing.issue(key))
        self.warn(issuing.tool_list_warning(key))

    def run_update(self, *, name: str, **options: Any) -> None:
        if "new_name" in options:
            options["name"] = options["new_name"]
        if not (changes := _terms_in(options)):
            raise CommandError("Say what to change. `keys update --help` lists the flags.")
        self.change(name, changes, "Updated")

    def run_pause(self, *, name: str, **_: Any) -> None:
        self.change(name, {"paused": True}, "Paused")

    def run_resume(self, *, name: str, **_: Any) -> None:
        self.change(name, {"paused": False}, "Resumed")

    def run_rotate(self, *, name: str, overlap_hours: int, **_: Any) -> None:
        if not 0 <= overlap_hours <= issuing.MAX_OVERLAP_HOURS:
            raise CommandError(f"--overlap-hours must be from 0 to {issuing.MAX_OVERLAP_HOURS}.")
        key = key_named(name)
        self.show(key, issuing.rotate(key, overlap=timedelta(hours=overlap_hours)))
        works = (
            f"works until {_minute(key.overlap_ends_at)}" if overlap_hours else "no longer works"
        )
        self.warn(f"The old secret {works}.")

    def run_revoke(self, *, name: str, **_: Any) -> None:
        key = key_named(name)
        issuing.revoke(key)
        self.say(f"Revoked {key.name}.")

    def run_list(self, *, json: bool, **_: Any) -> None:
        statuses = status.of_all(ApiKey.objects.all(), assume_oauth=True)
        unrevoked = [each.key for each in statuses if not each.key.revoked_at]
        if not settings.OAUTH_ENABLED and any(key.is_a_connection for key in unrevoked):
            self.warn(
                "OAUTH_ENABLED is off here, so connections are listed by their stored tokens. "
                "They work only if the service has it on."
            )
        if not settings.MCP_API_KEY and any(key.from_environment for key in unrevoked):
            self.warn(
                f"{ENVIRONMENT_NAME} is not set here, so it is listed as revoked. "
                "It is not revoked if the service has it set."
            )
        if json:
            self.json([each.as_item() for each in statuses])
            return
        head = ("NAME", "STARTS WITH", "STATE", "SCOPES", "PER MINUTE", "PER DAY", "LAST USED")
        rows = [(*head, "TEAM", "TOOLS")]
        rows += [
            (
                key.name,
                key.hint or ("(connection)" if key.is_a_connection else "(environment)"),
                state.value,
                ",".join(scopes),
                str(key.per_minute or "no limit"),
                str(key.per_day or "no limit"),
                _minute(key.last_used_at),
                key.team,
                ",".join(key.tools) or "all",
            )
            for key, state, scopes in statuses
        ]
        self.table(rows)

    def change(self, name: str, changes: dict[str, Any], done: str) -> None:
        key = key_named(name)
        issuing.update(key, changes)
        self.say(f"{done} {key.name}.")
        if key.state == ApiKey.State.EXPIRED:
            self.warn(issuing.warning_for(key))
        if changes.keys() & {"scopes", "tools"}:
            self.warn(issuing.tool_list_warning(key))

    def show(self, key: ApiKey, secret: str) -> None:
        self.stdout.write(secret)
        self.warn(issuing.warning_for(key))


def _add_terms(parser: CommandParser) -> _MutuallyExclusiveGroup:
    """Add the flags of a key's terms, and return the group of those that set its tools."""
    parser.add_argument("--scope", dest="scopes", action="append", choices=list(SCOPES))
    parser.add_argument("--per-minute", type=int, help="0 means no limit.")
    parser.add_argument("--per-day", type=int, help="0 means no limit.")
    parser.add_argument("--team")
    parser.add_argument("--note")
    parser.add_argument(
        "--expires", dest="expires_at", type=_expiry, help="A date, a time in UTC, or never."
    )
    tools = parser.add_mutually_exclusive_group()
    tools.add_argument(
        "--tool",
        dest="tools",
        action="append",
        metavar="NAME",
        help="Offer only this tool. May be repeated.",
    )
    return tools


def _expiry(text: str) -> datetime | None:
    try:
        return issuing.read_expiry(text)
    except ValueError as error:
        raise ArgumentTypeError(error) from None


def _terms_in(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in TERMS if name in options}


def _minute(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else "never"
