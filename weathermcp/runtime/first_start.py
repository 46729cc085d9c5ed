"""Makes the first admin and the first key, and shows them once."""

import os
import sys

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.crypto import get_random_string

from weathermcp.keys import issuing, snippets
from weathermcp.keys.models import ApiKey
from weathermcp.storage.schema import startup_lock

ADMIN_NAME = "admin"
KEY_NAME = "first-key"


def welcome(base_url: str) -> None:
    if User.objects.exists():
        return
    # In one transaction, so that credentials which could not be shown are not kept either.
    with startup_lock(), transaction.atomic():
        if User.objects.exists():
            return
        password = get_random_string(20)
        User.objects.create_superuser(ADMIN_NAME, password=password)
        lines = [f"Admin:    {base_url}/admin/", f"Username: {ADMIN_NAME}", f"Password: {password}"]
        if not ApiKey.objects.filter(name=KEY_NAME).exists():
            url = f"{base_url}/mcp"
            key = issuing.issue(ApiKey(name=KEY_NAME, note="Made at the first start."))
            lines += ["", f"MCP URL:  {url}", f"API key:  {key}"]
            lines += ["", "To connect Claude Code:", snippets.claude_code_command(url, key)]
        _show("\n".join(lines) + "\n")


def _show(credentials: str) -> None:
    if sys.stdout.isatty():
        print(
            f"\nThis is the first start. Keep these, as they are not shown again.\n\n{credentials}"
        )
        return
    # Output that is not a terminal usually ends up in a log.
    path = settings.WEATHERMCP_HOME / "first-start.txt"
    path.unlink(missing_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(credentials)
    print(f"The admin's password and a first API key are in {path}", flush=True)
