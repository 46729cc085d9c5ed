"""Who is locked out, and until when. django-axes counts the failures, in a row for each browser."""

from datetime import datetime
from typing import Any, NamedTuple

from axes.helpers import get_client_username
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from weathermcp.audit import trail


class Lock(NamedTuple):
    failures: int  # Those that still count.
    until: datetime | None

    @property
    def seconds_left(self) -> float:
        return max(0, (self.until - timezone.now()).total_seconds()) if self.until else 0


def lock_of(username: str | None, address: str | None) -> Lock:
    """Each row stops counting by itself, and the lock ends when too few failures are left."""
    counting = _attempts(username, address).filter(
        attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME
    )
    failures, until = 0, None
    for attempt in counting.order_by("-attempt_time"):
        failures += attempt.failures_since_start
        if until is None and failures >= settings.AXES_FAILURE_LIMIT:
            until = attempt.attempt_time + settings.AXES_COOLOFF_TIME
    return Lock(failures, until)


def unlock(username: str | None, address: str | None) -> None:
    _attempts(username, address).delete()
    for user in User.objects.filter(username=username):
        trail.note(user, "unlock")


def locked_out(request: Any, response: Any = None, credentials: Any = None) -> HttpResponse:
    """The page that django-axes shows in place of the login form."""
    lock = lock_of(get_client_username(request, credentials), request.axes_ip_address)
    page = render(request, "console/locked_out.html", {"lock": lock}, status=429)
    page["Retry-After"] = str(max(1, round(lock.seconds_left)))
    return page


def _attempts(username: str | None, address: str | None) -> QuerySet[AccessAttempt]:
    found: QuerySet[AccessAttempt] = AccessAttempt.objects.filter(
        username=username, ip_address=address
    )
    return found
