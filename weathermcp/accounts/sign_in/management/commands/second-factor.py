from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import CommandError

from weathermcp.accounts.sign_in import second_factor
from weathermcp.keys.commands import ActionCommand


class Command(ActionCommand):
    help = "Remove the second factor of someone who has lost it."

    def add_actions(self) -> None:
        remove = self.add_action("remove", "Let a person sign in without a code.")
        whose = remove.add_mutually_exclusive_group(required=True)
        whose.add_argument("name", nargs="?", help="Their user name.")
        whose.add_argument(
            "--unreadable", action="store_true", help="Everyone's that needs a lost SECRET_KEY."
        )

    def run_remove(self, *, name: str, unreadable: bool, **_: Any) -> None:
        users = second_factor.users_with_unreadable_secrets() if unreadable else [_user_named(name)]
        if not users:
            self.say("Every second factor can be read, so none was removed.")
        for user in users:
            if not second_factor.remove(user):
                raise CommandError(
                    f"{user} has no second factor. For a lost password use `changepassword`, "
                    "and for a lock after wrong passwords use `axes_reset`."
                )
            self.say(f"Removed the second factor of {user}, and signed them out everywhere.")


def _user_named(name: str) -> User:
    if user := User.objects.filter(username=name).first():
        return user
    alike = User.objects.filter(username__iexact=name).first()
    raise CommandError(f"No user is named {name}." + (f" Did you mean {alike}?" if alike else ""))
