"""Health checks that families declare, for what the calls to one service do not show."""

from collections.abc import Callable
from typing import NamedTuple

import structlog

from weathermcp.protocol.registry import register
from weathermcp.storage.connections import UNAVAILABLE

FindProblem = Callable[[], str | None]

MAX_DETAIL = 200  # As an incident stores it.

log = structlog.get_logger()


class FamilyCheck(NamedTuple):
    title: str
    find_problem: FindProblem

    def problem(self) -> str | None:
        """A family's fault must not take the status page down."""
        try:
            found = self.find_problem()
        except UNAVAILABLE:
            raise
        except Exception:
            log.exception("unexpected error", check=self.title)
            return "the check itself failed"
        return found and found[:MAX_DETAIL]


FAMILY_CHECKS: dict[str, FamilyCheck] = {}


def health_check(name: str, title: str) -> Callable[[FindProblem], FindProblem]:
    """Declare a function that says what is wrong: "" if nothing is, and None while not in use.

    Its words are public, and make the service degraded. It runs whenever the status page is
    loaded, so it should read what is stored, and call no upstream.
    """

    def declare(find_problem: FindProblem) -> FindProblem:
        register(FAMILY_CHECKS, name, FamilyCheck(title, find_problem))
        return find_problem

    return declare
