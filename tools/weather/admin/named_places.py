"""Named places in the console's tab and on a person's own page: the lists, the form, the import."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core import signing
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path, reverse
from django.utils.http import urlencode
from pydantic import TypeAdapter

from tools.weather.admin.forecasts import SearchWithoutAccents
from tools.weather.admin.preferences import (
    PLACE_HELP,
    coordinates,
    tell_of_match,
    with_coordinates,
)
from tools.weather.models import NamedPlace
from tools.weather.profiles import named_places, profile, saved, spreadsheet
from tools.weather.profiles.named_places import Found
from tools.weather.profiles.saved import SavedPlace, fold
from tools.weather.profiles.spreadsheet import Row
from weathermcp.family.console import (
    AuditedAdmin,
    EditForm,
    OwnerField,
    Tab,
    TabAdmin,
    owner_label,
    person_section,
    render_page,
)
from weathermcp.family.storage import Owner

_ROWS = TypeAdapter(list[Row])


# Adding and editing


class PlaceForm(EditForm):
    """Adds a place, or edits `row`. It offers a menu of owners unless `owner` is given."""

    name = forms.CharField(help_text="Your own name for it, as Site 4.")
    place = forms.CharField(help_text=PLACE_HELP)
    elevation_m = forms.IntegerField(
        label="Elevation (m)", required=False, help_text="Optional, for a slope or a summit."
    )
    group = forms.CharField(required=False, help_text="Optional, to ask about several at once.")

    def __init__(
        self, request: HttpRequest, *, owner: Owner | None = None, row: NamedPlace | None = None
    ) -> None:
        self.request, self.owner, self.row = request, owner, row
        initial: dict[str, Any] = {}
        if row:
            initial = SavedPlace.of(row)._asdict()
            initial |= {"place": row.location.label, "owner": row.owner_id}
        elif owner is None:  # Only the console's page is filled in by a link.
            initial = request.GET.dict()
        super().__init__(request.POST or None, initial=initial, label_suffix="")
        if owner is None:
            menu = OwnerField(Owner.choices(), help_text="Whose calls can use it.")
            menu.show_hidden_initial = self.fields["name"].show_hidden_initial
            self.fields["owner"] = menu
        if row:
            self.fields["place"].help_text = f"It is at {coordinates(row.location)}."

    @property
    def is_an_edit(self) -> bool:
        return self.row is not None

    def save(self) -> Owner | None:
        """Save the place, say what it matched, and return its owner. None if there are errors."""
        if not self.is_valid():
            return None
        given = self.cleaned_data
        owner = self.owner or given["owner"]
        try:
            if self.row and "place" not in self.changed_data:  # A new search could move it.
                found = Found(self.row.location)
            else:
                found = named_places.find(profile.of_owner(owner), given["place"])
            place = named_places.named(
                given["name"], found, group=given["group"], elevation_m=given["elevation_m"]
            )
            self._store(owner, place)
        except ValidationError as error:
            self.add_error(None, error)
            return None
        tell_of_match(self.request, f"“{place.name}” is saved as", found)
        return owner

    @transaction.atomic
    def _store(self, owner: Owner, place: SavedPlace) -> None:
        row = self.row
        # In one order, so that two moves in opposite directions cannot deadlock.
        for each in sorted({owner, row.owner if row else owner}, key=lambda each: each.id):
            each.lock()
        taken = NamedPlace.objects.filter(owner=owner, folded_name=fold(place.name)).first()
        if taken and taken != row:
            problem = (
                f"“{taken.name}” is already the name of {taken.location.label}. "
                "Choose another name, or remove that place first."
            )
            raise ValidationError({"name": problem})
        if row and not taken:  # It has a new name or a new owner.
            named_places.remove(row.owner, row.name)
        named_places.save(owner, [place])


# Importing


class ImportForm(forms.Form):
    """Reads a CSV file into `rows` for a preview, and saves those rows once they are confirmed.

    The preview carries its rows, signed, because a second search could match other places.
    """

    file = forms.FileField(label="CSV file", widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}))

    def __init__(self, request: HttpRequest, *, owner: Owner | None = None) -> None:
        sent, initial = request.POST or None, request.GET.dict()
        super().__init__(sent, request.FILES or None, initial=initial, label_suffix="")
        self.request, self.owner = request, owner
        self.rows: list[Row] = []
        self.unused_columns: list[str] = []
        self.fields["file"].required = "confirmed" not in self.data
        if owner is None:
            menu = OwnerField(Owner.choices(), help_text="Whose calls can use them.")
            self.fields = {"owner": menu} | self.fields

    def save(self) -> Owner | None:
        """Save confirmed rows, and return their owner. None if there is a preview or an error."""
        if not self.is_valid():
            return None
        owner = self.owner = self.owner or self.cleaned_data["owner"]
        try:
            if "confirmed" not in self.data:
                self.rows, self.unused_columns = spreadsheet.read(owner, self.cleaned_data["file"])
                return None
            self._store(owner, self._confirmed_rows())
        except ValidationError as error:
            self.add_error(None, ValidationError(error.messages))
            return None
        return owner

    @transaction.atomic
    def _store(self, owner: Owner, shown: list[Row]) -> None:
        owner.lock()
        present = saved.read(owner.pk).places
        rows = [row._replace(replaces=present.get(fold(row.place.name))) for row in shown]
        for row, old in zip(rows, shown, strict=True):
            if row.replaces not in (old.replaces, row.place):
                self.rows = rows
                raise ValidationError(
                    f"“{row.place.name}” was changed after this preview was made, so nothing was "
                    "saved. Look at the rows again."
                )
        named_places.save(owner, [row.place for row in rows])
        messages.success(self.request, f"Places imported: {len(rows)}.")

    @property
    def _signer(self) -> signing.Signer:
        return signing.Signer(salt=f"weather.import:{self.owner and self.owner.id}")

    def signed_rows(self) -> str:
        return self._signer.sign_object(_ROWS.dump_python(self.rows), compress=True)

    def _confirmed_rows(self) -> list[Row]:
        try:
            return _ROWS.validate_python(self._signer.unsign_object(self.data["confirmed"]))
        except signing.BadSignature:
            raise ValidationError("That preview is not valid. Choose the file again.") from None

    def as_html(self, **context: Any) -> str:
        context |= {
            "form": self,
            "whose": self.owner and owner_label(self.owner),
            "example": spreadsheet.EXAMPLE,
            "replaced": sum(row.replaces not in (None, row.place) for row in self.rows),
            "new": sum(row.replaces is None for row in self.rows),
            "doubtful": sum(row.is_doubtful for row in self.rows),
        }
        return render_to_string("weather/import.html", context, self.request)


# The console's tab


class OwnerFilter(admin.SimpleListFilter):
    title = parameter_name = "owner"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        listed = {self.value(), *NamedPlace.objects.values_list("owner", flat=True).distinct()}
        owners = sorted(Owner.choices(), key=lambda owner: owner.kind)
        return [(owner.id, owner_label(owner)) for owner in owners if owner.id in listed]

    def queryset(self, request: HttpRequest, rows: QuerySet[NamedPlace]) -> QuerySet[NamedPlace]:
        if self.value() is None:
            return rows
        is_listed = self.value() in dict(self.lookup_choices)
        return rows.filter(**{str(self.parameter_name): self.value()}) if is_listed else rows.none()


class GroupFilter(OwnerFilter):
    title = parameter_name = "group"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        groups = NamedPlace.objects.exclude(group="").values_list("group", "group")
        return list(groups.order_by("group").distinct())


@admin.register(NamedPlace)
class NamedPlaceAdmin(
    SearchWithoutAccents[NamedPlace], TabAdmin[NamedPlace], AuditedAdmin[NamedPlace]
):
    tab = Tab(32, "Named places", under="Places")
    when_empty = (
        "No named places yet. Give a place a name of your own, such as Site 4, "
        "and callers can ask for its weather by that name."
    )
    change_list_template = "weather/named_places.html"
    list_display = ["name", "label", "point", "elevation", "group", "whose"]
    list_filter = [OwnerFilter, GroupFilter]
    list_select_related = ["owner__key", "owner__person"]
    search_fields = ["name", "group", "owner_name", "place_name", "place_region", "place_country"]
    ordering = ["folded_name"]
    preserve_filters = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[NamedPlace]:
        def first_of(*texts: Any) -> Coalesce:
            return Coalesce(*texts, Value(""), output_field=TextField())

        rows: QuerySet[NamedPlace] = NamedPlace.objects.annotate(
            owner_name=first_of("owner__key__name", "owner__person__username", "owner__team"),
            place_name=first_of(KT("place__name")),
            place_region=first_of(KT("place__region")),
            place_country=first_of(KT("place__country")),
        )
        return rows

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.import_view)
        return [path("import/", view, name="weather_namedplace_import"), *super().get_urls()]

    # Django's own add and change views would hold a transaction open while the geocoder is asked.

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        return _form_page(PlaceForm(request), "Add a named place")

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_change_permission(request):
            raise PermissionDenied
        if (row := self.get_object(request, object_id)) is None:
            messages.error(request, "That place has been renamed or removed.")
            return redirect("admin:weather_namedplace_changelist")
        return _form_page(PlaceForm(request, row=row), row.name)

    def import_view(self, request: HttpRequest) -> HttpResponse:
        if not (self.has_add_permission(request) and self.has_change_permission(request)):
            raise PermissionDenied
        form = ImportForm(request)
        if owner := form.save():
            return _to_list_of(owner)
        content = form.as_html(cancel_url=reverse("admin:weather_namedplace_changelist"))
        title = "Import named places"
        return render_page(request, "weather/import_page.html", title, content=content, form=form)

    def get_deleted_objects(self, rows: Iterable[NamedPlace], request: HttpRequest) -> Any:
        """Say whose each place is, as two owners may use one name."""
        named = [f"{row.name} ({owner_label(row.owner)}): {row.location.label}" for row in rows]
        return named, {"named places": len(named)}, set(), []

    def delete_model(self, request: HttpRequest, row: NamedPlace) -> None:
        named_places.remove(row.owner, row.name)

    def delete_queryset(self, request: HttpRequest, rows: QuerySet[NamedPlace]) -> None:
        for row in rows:
            self.delete_model(request, row)

    @admin.display(description="place", ordering="place_name")
    def label(self, row: NamedPlace) -> str:
        return "A point" if row.location.kind == "point" else row.location.label

    @admin.display(description="coordinates")
    def point(self, row: NamedPlace) -> str:
        return coordinates(row.location)

    @admin.display(ordering="elevation_m")
    def elevation(self, row: NamedPlace) -> str:
        return "" if row.elevation_m is None else f"{row.elevation_m} m"

    @admin.display(description="owner", ordering="owner_name")
    def whose(self, row: NamedPlace) -> str:
        return owner_label(row.owner)


def _form_page(form: PlaceForm, title: str) -> HttpResponse:
    if owner := form.save():
        return _to_list_of(owner)
    return render_page(form.request, "weather/named_place.html", title, form=form)


def _to_list_of(owner: Owner) -> HttpResponse:
    query = urlencode({"owner": owner.id})
    return redirect(f"{reverse('admin:weather_namedplace_changelist')}?{query}")


# A person's own page. Each section is a form by itself, so that Enter presses the right button.


@person_section("Named places")
def own_places(request: HttpRequest, person: User) -> str | HttpResponse:
    owner = Owner.of_person(person.pk)
    if request.method == "POST":
        if place := named_places.remove(owner, request.POST.get("remove", "")):
            where = with_coordinates(place.location)
            messages.success(request, f"“{place.name}” is removed. It was {where}.")
        else:
            messages.warning(request, "You have no place of that name any more.")
        return redirect(request.path)
    own, *team, everyone = (saved.read(each).places.values() for each in owner.ids)
    shared = {"Your team's": team[0] if team else (), "Everyone's": everyone}
    return render_to_string("weather/own_places.html", {"own": own, "shared": shared}, request)


@person_section("Add a named place")
def add_own_place(request: HttpRequest, person: User) -> str | HttpResponse:
    form = PlaceForm(request, owner=Owner.of_person(person.pk))
    if form.save():
        return redirect(request.path)
    return render_to_string("weather/add_own_place.html", {"form": form}, request)


@person_section("Import named places")
def import_own_places(request: HttpRequest, person: User) -> str | HttpResponse:
    form = ImportForm(request, owner=Owner.of_person(person.pk))
    if form.save():
        return redirect(request.path)
    return form.as_html(cancel_url=request.path, is_own=True)
