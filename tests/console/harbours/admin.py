"""A key's harbour is kept in its note, and a person's in their first name."""

from django import forms
from django.apps import apps
from django.contrib import messages
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from ninja import Router, Schema
from ninja.errors import HttpError

from weathermcp.family.console import (
    CHANGE_KEYS,
    VIEW_HISTORY,
    Tab,
    add_api_routes,
    console_page,
    key_section,
    person_section,
    render_page,
)

ApiKey = apps.get_model("keys", "ApiKey")


@console_page(
    "harbours/", permission=VIEW_HISTORY, post_permission=CHANGE_KEYS, tab=Tab(56, "Harbours")
)
def harbours(request):
    keys = ApiKey.objects.exclude(note="")
    if request.method == "POST":
        for key in keys:
            key.note = ""
            key.save(update_fields=["note"])
        return redirect("admin:harbours")
    return render_page(request, "harbours/list.html", "Harbours", keys=keys)


@console_page("harbours/<name>/", permission=VIEW_HISTORY)
def harbour(request, name):
    return render_page(request, "harbours/list.html", name, keys=ApiKey.objects.filter(note=name))


@console_page("harbour-fees/", permission=CHANGE_KEYS, tab=Tab(57, "Harbour fees"))
def harbour_fees(request):
    return render_page(request, "harbours/list.html", "Harbour fees")


class HarbourForm(forms.Form):
    prefix = "harbour"
    name = forms.CharField(label="Harbour", max_length=20)

    def clean_name(self):
        if self.cleaned_data["name"] == "Atlantis":
            raise forms.ValidationError("No chart shows Atlantis.")
        return self.cleaned_data["name"]


def edit_harbour(request, owner, field):
    form = HarbourForm(request.POST or None, initial={"name": getattr(owner, field)})
    if form.is_valid():
        setattr(owner, field, form.cleaned_data["name"])
        owner.save(update_fields=[field])
        messages.success(request, "The harbour is saved.")
        return redirect(request.path)
    return render_to_string("harbours/form.html", {"form": form, "verb": "Moor"}, request)


@key_section("Home harbour")
def harbour_of_a_key(request, key):
    return None if key.from_environment else edit_harbour(request, key, "note")


@person_section("Home harbour")
def harbour_of_a_person(request, person):
    return edit_harbour(request, person, "first_name")


class LogbookForm(forms.Form):
    logbook = forms.FileField()


@person_section("Logbook")
def logbook(request, person):
    form = LogbookForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        messages.success(request, f"Read {len(form.cleaned_data['logbook'].readlines())} lines.")
        return redirect(request.path)
    return render_to_string("harbours/form.html", {"form": form, "verb": "Upload"}, request)


router = Router(tags=["Harbours"])


class Harbour(Schema):
    name: str


@router.get("/{int:id}/harbour", response=Harbour)
def get_harbour(request, id: int):
    return {"name": get_object_or_404(ApiKey, pk=id).note}


@router.put("/{int:id}/harbour", response=Harbour)
def set_harbour(request, id: int, body: Harbour):
    if body.name == "Atlantis":
        raise forms.ValidationError("No chart shows Atlantis.")
    if body.name == "Pompeii":
        raise HttpError(400, "That harbour is closed.")
    key = get_object_or_404(ApiKey, pk=id)
    key.note = body.name
    key.save(update_fields=["note"])
    return body


add_api_routes("/keys", router)
