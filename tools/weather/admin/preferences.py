"""The preferences form: on a key's page, on a person's own page, and in the Preferences tab."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from tools.weather.answers.detail import DETAILS, NORMAL
from tools.weather.domain.location import Location, format_degrees
from tools.weather.domain.units import SPELLINGS, WIND_SPELLINGS
from tools.weather.models import Preferences
from tools.weather.profiles import named_places, preferences, saved, values
from tools.weather.profiles.named_places import Found
from weathermcp.family.console import (
    CHANGE_KEYS,
    EditForm,
    OwnerField,
    Tab,
    console_page,
    key_section,
    owner_label,
    person_section,
    render_page,
)
from weathermcp.family.storage import Owner

PLACE_HELP = "As Paris, TX, or 46.56,7.96."


def coordinates(place: Location) -> str:
    return f"{format_degrees(place.latitude)},{format_degrees(place.longitude)}"


def with_coordinates(place: Location) -> str:
    return place.label if place.kind == "point" else f"{place.label} ({coordinates(place)})"


def tell_of_match(request: HttpRequest, subject: str, found: Found) -> None:
    """Say which place was saved and what else has its name, so that a wrong one is noticed."""
    notes = named_places.notes_on(found._replace(rivals=()))
    messages.success(request, f"{subject} {with_coordinates(found.location)}. {notes}".strip())
    if rivals := "; ".join(f"{each.label} ({each.id})" for each in found.rivals):
        messages.warning(request, f"If you meant another, give it with its region or id: {rivals}.")


class PreferencesForm(EditForm):
    prefix = "preferences"

    home = forms.CharField(required=False, help_text=f"For a call with no place. {PLACE_HELP}")
    units = forms.ChoiceField(required=False)
    wind_unit = forms.ChoiceField(required=False)
    country = forms.CharField(
        required=False, help_text="As GB. It decides between places of one name."
    )
    language = forms.CharField(required=False, help_text="As en-GB, for the names of places.")
    detail = forms.ChoiceField(
        required=False, help_text="A summary has no hourly or daily rows. Full has the most."
    )

    def __init__(self, request: HttpRequest, owner: Owner) -> None:
        super().__init__(request.POST or None, initial=preferences.of(owner), label_suffix="")
        defaults = _server_defaults()
        if home := saved.read(owner.pk).home:
            defaults["country"] = "the home's"
            self.fields["home"].help_text = f"It is at {coordinates(home.location)}."
        menus = {
            "units": SPELLINGS.values(),
            "wind_unit": WIND_SPELLINGS.values(),
            "detail": DETAILS,
        }
        for name, field in self.fields.items():
            when_empty = f"Default: {defaults[name]}"
            if isinstance(field, forms.ChoiceField):
                field.choices = {"": when_empty} | {value: value for value in menus[name]}
            else:
                field.widget.attrs["placeholder"] = when_empty

    def save(self, request: HttpRequest, owner: Owner) -> bool:
        """Save what was edited, and say so. False if the form has errors to show."""
        if not self.is_valid():
            return False
        edits = {name: self.cleaned_data[name] for name in self.changed_data}
        try:
            found = preferences.change(owner, edits) if edits else None
        except ValidationError as error:
            self.add_error(None, error)
            return False
        if found:
            tell_of_match(request, "The preferences are saved. The home is", found)
        else:
            messages.success(request, "The preferences are saved.")
        return True


def _server_defaults() -> dict[str, str]:
    """What applies where neither the caller nor its client has a value."""
    server = values.of_server()._asdict()
    unset = {"units": "metric", "wind_unit": "by the units", "detail": NORMAL.name}
    return {name: server[name] or unset.get(name, "none") for name in values.NAMES}


def _section(request: HttpRequest, owner: Owner, **context: Any) -> str | HttpResponse:
    form = PreferencesForm(request, owner)
    if form.save(request, owner):
        return redirect(request.get_full_path())
    context |= {"form": form, "owner": owner}
    return render_to_string("weather/preferences.html", context, request)


@key_section("Preferences")
def preferences_of_a_key(request: HttpRequest, key: Any) -> str | HttpResponse | None:
    # A home is private, so those who may only look at keys do not get this section.
    owner = Owner.of_key(key)
    if not request.user.has_perm(CHANGE_KEYS) or owner.is_revoked:
        return None
    return _section(request, owner)


@person_section("Preferences")
def own_preferences(request: HttpRequest, person: User) -> str | HttpResponse:
    return _section(request, Owner.of_person(person.pk), is_own=True)


@console_page(
    "weather/preferences/",
    permission=CHANGE_KEYS,
    post_permission=CHANGE_KEYS,
    tab=Tab(36, "Preferences", under="Places"),
)
def weather_preferences(request: HttpRequest) -> HttpResponse:
    """The server's defaults and who has their own, or with `?owner=`, the form of one of them."""
    owners = [each for each in Owner.choices() if each.kind in ("key", "person", Owner.STDIO)]
    menu = OwnerField(owners)
    if chosen := request.GET.get("owner"):
        if chosen not in menu.owners:
            raise Http404
        section = _section(request, menu.owners[chosen])
        if isinstance(section, HttpResponse):
            return section
        title = f"Preferences of {menu.owners[chosen]}"
        return render_page(request, "weather/preferences_of.html", title, section=section)
    stored = {row.pk: row for row in Preferences.objects.all()}
    rows = [
        (owner.id, owner_label(owner), texts)
        for owner in sorted(menu.owners.values(), key=lambda owner: owner.kind)
        if owner.id in stored and any(texts := _as_texts(stored[owner.id]))
    ]
    return render_page(
        request,
        "weather/all_preferences.html",
        "Preferences",
        defaults={values.SETTINGS[name].name: text for name, text in _server_defaults().items()},
        menu=menu.widget.render("owner", "", {"required": True}),
        headings=[name.replace("_", " ") for name in values.NAMES],
        rows=rows,
    )


def _as_texts(row: Preferences) -> list[str]:
    home = Location.model_validate(row.home).label if row.home else ""
    return [home if name == "home" else getattr(row, name) for name in values.NAMES]
