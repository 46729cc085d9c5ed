from typing import Any

from django.core.exceptions import ValidationError

from weathermcp.keys.commands import ActionCommand, add_owner_flags, owner_in
from weathermcp.notifications import channels
from weathermcp.notifications.models import Channel


class Command(ActionCommand):
    help = "Add, list, test or remove the channels that notices are sent to."

    def add_actions(self) -> None:
        add = self.add_action("add", "Add a channel for a key, a person or a team.")
        listing = self.add_action("list", "Show the channels, without their addresses.")
        test = self.add_action("test", "Send a test message to a channel.")
        remove = self.add_action("remove", "Remove a channel.")
        for action in (add, test, remove):
            action.add_argument("name", metavar="NAME")
        add.add_argument("url", metavar="URL", help="Apprise's, as ntfys://ntfy.example.org/topic.")
        add_owner_flags(add, required=True)
        listing.add_argument("--json", action="store_true")

    def run_add(self, *, name: str, url: str, **options: Any) -> None:
        owner = owner_in(options)
        channel = channels.add(name, url, owner)
        self.say(f"Added {channel} ({channel.service}) for {owner}. `channels test` tries it.")
        self.warn(owner.warning())

    def run_list(self, *, json: bool, **options: Any) -> None:
        headings = ("name", "owner", "service", "state")
        rows = [
            (each.name, str(each.owner), each.service, _state(each)) for each in channels.listed()
        ]
        if json:
            self.json([dict(zip(headings, row, strict=True)) for row in rows])
        else:
            self.table([[each.upper() for each in headings], *rows])

    def run_test(self, *, name: str, **options: Any) -> None:
        channel = _named(name)
        if failure := channels.test(channel):
            raise ValidationError(f"Nothing was sent to {channel}: {failure}.")
        self.say(f"A test message was sent to {channel}.")

    def run_remove(self, *, name: str, **options: Any) -> None:
        channel = _named(name)
        channel.delete()
        self.say(f"Removed {channel}.")


def _named(name: str) -> Channel:
    name = " ".join(name.split())
    if name.isprintable() and (channel := channels.listed().filter(name__iexact=name).first()):
        return channel
    raise ValidationError("No channel has that name. `channels list` shows them.")


def _state(channel: Channel) -> str:
    if problem := channels.problem_of(channel):
        return f"failing: {problem}"
    return "working" if channel.tried_at else "not tried yet"
