"""A person's own page at /accounts/, which shows their connections and usage."""

import time
from typing import NamedTuple, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from weathermcp.accounts import connecting, status
from weathermcp.accounts.models import Connection
from weathermcp.accounts.oauth import tokens
from weathermcp.accounts.sections import PERSON_SECTIONS
from weathermcp.accounts.sign_in import company, second_factor
from weathermcp.history import usage
from weathermcp.keys import allowances, limits

USAGE_DAYS = 30
ENDED_SHOWN = 20


class ConnectionUsage(NamedTuple):
    connection: Connection
    state: status.State
    scopes: list[str]
    calls: int
    errors: int


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def home(request: HttpRequest) -> HttpResponse:
    person = cast(User, request.user)
    sections = PERSON_SECTIONS.render(request, person)
    if isinstance(sections, HttpResponse):
        return sections
    own = Connection.objects.of(person)
    current = list(own.not_ended())
    ended = list(own.exclude(pk__in=own.not_ended())[:ENDED_SHOWN])
    rollups = usage.RecentSpans("day", USAGE_DAYS, time.time()).rollups()
    rollups = rollups.filter(value__in=[str(each.pk) for each in (*current, *ended)])
    counts = {
        row.value: (row.calls, row.errors) for row in usage.ranking(rollups, usage.Dimension.KEY)
    }

    def usage_of(connections: list[Connection]) -> list[ConnectionUsage]:
        statuses = status.of_all(each.key for each in connections)
        return [
            ConnectionUsage(each, now.state, now.scopes, *counts.get(str(each.pk), (0, 0)))
            for each, now in zip(connections, statuses, strict=True)
        ]

    allowance = allowances.of(person)
    context = {
        "url": tokens.resource_url(),
        "allowance": allowance,
        "allowed": tokens.allowed_scopes(allowance),
        "used": limits.used_by_person(person.pk),
        "current": usage_of(current),
        "ended": usage_of(ended),
        "has_lapsed": company.has_lapsed(person),
        "sections": sections,
        "usage_days": USAGE_DAYS,
        "has_second_factor": second_factor.is_set_up(person),
    }
    return render(request, "accounts/home.html", context)


@require_POST
@login_required(redirect_field_name="")  # No `next`, since this view refuses a GET.
def end_connection(request: HttpRequest, pk: int) -> HttpResponse:
    own = Connection.objects.of(cast(User, request.user))
    connection = get_object_or_404(own, pk=pk)
    connecting.end(connection)
    name = connection.client_name
    # The app may have connected again since the page was opened, or from another device.
    others = own.not_ended().filter(Q(client=connection.client_id) | Q(client_name=name))
    statuses = status.of_all(each.key for each in others.exclude(pk=pk))
    if any(each.state != status.SIGNED_OUT for each in statuses):
        said = f"That connection has ended, but “{name}” still has another, which is listed below."
        messages.warning(request, said)
    else:
        stays = " It stays in the list while an admin has it paused."
        is_listed = connection.key.state == "paused"
        messages.success(request, f"“{name}” is disconnected.{stays if is_listed else ''}")
    return redirect("account")


urlpatterns = [
    path("", home, name="account"),
    path("connections/<int:pk>/end/", end_connection, name="end_connection"),
]
