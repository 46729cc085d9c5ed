"""An admin removes a lost second factor, and has none of django-allauth's own pages."""

import allauth.account.admin
import allauth.mfa.admin
import allauth.socialaccount.admin  # noqa: F401  They register what is removed here.
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from weathermcp.accounts.sign_in import second_factor
from weathermcp.console.admin.allowances import person_to_change
from weathermcp.console.pages import page

# They would show secrets, and could tie a company identity to anyone's account.
admin.site.unregister(
    [model for model in admin.site._registry if model.__module__.startswith("allauth.")]
)


def second_factor_page(request: HttpRequest, pk: int) -> HttpResponse:
    person = person_to_change(request, pk)
    if person == request.user:
        return redirect("mfa_index")  # There, an old session has to confirm who it is.
    if request.method == "POST":
        if second_factor.remove(person):
            messages.success(request, f"Removed the second factor of {person}.")
        return redirect("admin:auth_user_change", person.pk)
    return page(
        request,
        "console/second_factor.html",
        f"Second factor of {person}",
        person=person,
        is_set_up=second_factor.is_set_up(person),
    )
