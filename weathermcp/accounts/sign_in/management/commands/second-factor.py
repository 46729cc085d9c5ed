from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from weathermcp.accounts.sign_in import second_factor
from weathermcp.storage import schema


class Command(BaseCommand):
    help = "Remove the second factor of someone who has lost it."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        remove = actions.add_parser("remove", help="Let a person sign in without a code.")
        whose = remove.add_mutually_exclusive_group(required=True)
        whose.add_argument("name", nargs="?", help="Their user name.")
        whose.add_argument(
            "--unreadable", action="store_true", help="Everyone's that needs a lost SECRET_KEY."
        )

    def handle(self, *args: Any, name: str, unreadable: bool, **options: Any) -> None:
        schema.prepare()
        users = second_factor.users_with_unreadable_secrets() if unreadable else [_user_named(name)]
        if not users:
            self.stdout.write("Every second factor can be read, so none was removed.")
        for user in users:
            if not second_factor.remove(user):
                raise CommandError(
                    f"{user} has no second factor. For a lost password use `changepassword`, "
                    "and for a lock after wrong passwords use `axes_reset`."
                )
            self.stdout.write(
                f"Removed the second factor of {user}, and signed them out everywhere."
            )


def _user_named(name: str) -> User:
    if user := User.objects.filter(username=name).first():
        return user
    alike = User.objects.filter(username__iexact=name).first()
    raise CommandError(f"No user is named {name}." + (f" Did you mean {alike}?" if alike else ""))
