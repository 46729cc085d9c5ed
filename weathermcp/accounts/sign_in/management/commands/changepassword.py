import getpass
from typing import Any

from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.management.commands import changepassword
from django.contrib.auth.models import User
from django.core.management.base import CommandError

from weathermcp.storage import schema

TRIES = 3


class Command(changepassword.Command):
    """Replaces Django's command, and saves only the password.

    Django's saves the whole user, which would undo a deactivation made while it prompts.
    """

    help = "Set a user's password. This ends all their sessions and connections, and lifts a lock."

    def handle(self, *args: Any, **options: Any) -> str:
        schema.prepare()
        name = options["username"] or getpass.getuser()
        if not (user := User.objects.filter(username=name).first()):
            raise CommandError(f"No user is named {name}.")
        self.stdout.write(f"A new password ends all sessions and connections of {user}.")
        for _ in range(TRIES):
            typed = {"new_password1": self._get_pass(), "new_password2": self._get_pass("Again: ")}  # type: ignore[attr-defined]
            form = SetPasswordForm(user, typed)
            if form.is_valid():
                form.save(commit=False).save(update_fields=["password"])
                return f"Password changed successfully for user '{user}'"
            self.stderr.write(" ".join(str(each) for said in form.errors.values() for each in said))
        raise CommandError(f"The password of {user} is unchanged after {TRIES} tries.")
