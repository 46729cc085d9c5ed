"""The scopes that a token can have: those of the tools, and never the admin API's or metrics."""

import re
from typing import Any

from django.contrib.auth.models import User
from oauth2_provider.scopes import BaseScopes

from weathermcp.keys import allowances
from weathermcp.keys.scopes import admin_scopes_in
from weathermcp.protocol.methods import offered_scopes
from weathermcp.protocol.scopes import SCOPES

# Clients ask for it to get a refresh token. They get one anyway.
OFFLINE_ACCESS = "offline_access"

_FITS_IN_A_HEADER = re.compile(r"[!#-\[\]-~]+")


def connectable() -> list[str]:
    offered = set(offered_scopes()) - admin_scopes_in(SCOPES)
    return [name for name in SCOPES if name in offered and _FITS_IN_A_HEADER.fullmatch(name)]


def allowed_to(person: User) -> list[str]:
    allowed = allowances.of(person).scopes
    return [name for name in connectable() if name in allowed]


class ToolScopes(BaseScopes):  # type: ignore[misc]
    def get_available_scopes(self, *args: Any, **kwargs: Any) -> list[str]:
        return [*connectable(), OFFLINE_ACCESS]

    def get_default_scopes(self, *args: Any, **kwargs: Any) -> list[str]:
        return []  # The consent page chooses.
