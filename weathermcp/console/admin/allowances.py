"""The page for one user's connections: what they may allow, their limits, and what is connected."""

from typing import Any

import oauth2_provider.admin  # noqa: F401  It registers what is taken out here.
from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from oauth2_provider.models import AccessToken, Application, Grant, IDToken, RefreshToken

from weathermcp.accounts import connecting
from weathermcp.accounts.models import Connection, Restriction
from weathermcp.accounts.oauth.tokens import connectable_scopes
from weathermcp.accounts.sign_in import company
from weathermcp.console.edits import OnlyWhatWasEdited
from weathermcp.console.pages import page
from weathermcp.keys import allowances
from weathermcp.keys.models import SHARED_TERMS, Allowance, ApiKey
from weathermcp.protocol.scopes import SCOPES

# With these pages, an admin could make a token for anyone, or a client that skips our checks.
admin.site.unregister([AccessToken, Application, Grant, IDToken, RefreshToken])


class AllowanceForm(OnlyWhatWasEdited):
    scopes = forms.MultipleChoiceField(
        label="May allow an assistant",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=lambda: [
            (name, f"{name}: {SCOPES[name].description}") for name in connectable_scopes()
        ],
    )

    class Meta:
        model = Allowance
        fields = ["scopes", *SHARED_TERMS]

    def clean_team(self) -> str:
        return ApiKey.objects.exclude(person=self.instance.person).spelling_of_team(
            self.cleaned_data["team"]
        )


def connections_page(request: HttpRequest, pk: int) -> HttpResponse:
    person = person_to_change(request, pk)
    sent: Any = request.POST if request.method == "POST" else None
    form = AllowanceForm(sent, instance=allowances.of(person))
    if form.is_valid():
        if edits := {name: form.cleaned_data[name] for name in form.changed_data}:
            allowances.change(person, edits)
        messages.success(request, f"Saved. It holds for every connection of {person}.")
        return redirect(request.path)
    return page(
        request,
        "console/allowance.html",
        f"Connections of {person}",
        form=form,
        person=person,
        connections=Connection.objects.of(person).not_ended(),
        restrictions=Restriction.objects.filter(person=person).order_by("client_name"),
        has_lapsed=company.has_lapsed(person),
        sign_in_days=company.SIGN_IN_LIFETIME.days,
    )


@require_POST
def lift_restriction(request: HttpRequest, pk: int, restriction_id: int) -> HttpResponse:
    person = person_to_change(request, pk)
    for restriction in Restriction.objects.filter(person=person, pk=restriction_id):
        if request.POST.get("shown", restriction.terms) != restriction.terms:
            messages.error(
                request, "That was changed after you opened this page, so it still holds."
            )
        else:
            connecting.lift(restriction)
            messages.success(request, f"Lifted the restriction of “{restriction.client_name}”.")
    return redirect("admin:auth_user_connections", pk)


def person_to_change(request: HttpRequest, pk: int) -> User:
    if not request.user.has_perm("auth.change_user"):
        raise PermissionDenied
    return get_object_or_404(User, pk=pk)
