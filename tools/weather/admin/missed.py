"""The Missed places tab: names that callers asked for and did not get, which an admin can save."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from rapidfuzz import fuzz

from tools.weather.answers import errors, places, wording
from tools.weather.domain.names import key_of, tidy, words_of
from tools.weather.domain.problems import Problem
from tools.weather.models import NamedPlace
from tools.weather.places import resolution
from tools.weather.profiles import named_places, profile, saved
from tools.weather.profiles.values import MAX_TEXT
from tools.weather.sources.photon import client as photon
from weathermcp.family.console import (
    VIEW_HISTORY,
    MissedName,
    Tab,
    console_page,
    history_url,
    missed_names,
    render_page,
)
from weathermcp.family.storage import Owner

PAGE = 50
MAX_ASKERS = 3  # Named in a row. The rest are counted.
ADD_PLACE = "weather.add_namedplace"


class Row(NamedTuple):
    missed: MissedName
    url: str
    askers: list[str]
    more_askers: int
    saved: list[NamedPlace]  # The places that now have this name, or are in a group of this name.
    owners: list[Owner]  # Whom it can be saved for. The first is the default.
    looks_like: str


@console_page(
    "weather/missed/",
    permission=VIEW_HISTORY,
    post_permission=VIEW_HISTORY,  # Enough to ask Photon. Saving needs ADD_PLACE.
    tab=Tab(34, "Missed places", under="Places"),
)
def missed_places(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        name = tidy(request.POST.get("name", ""))[:MAX_TEXT]
        (_ask_photon if "photon" in request.POST else _save)(request, name)
        return redirect(request.get_full_path())
    is_by_time = request.GET.get("order") == "latest"
    names = sorted(missed_names(), key=lambda each: (each.requests, each.last_asked), reverse=True)
    if is_by_time:
        names.sort(key=lambda each: each.last_asked, reverse=True)
    page = Paginator(names, PAGE).get_page(request.GET.get("page"))
    return render_page(
        request,
        "weather/missed.html",
        "Missed places",
        page=page,
        rows=_rows(list(page)),
        is_by_time=is_by_time,
        may_save=request.user.has_perm(ADD_PLACE),
        has_photon=photon.is_on(),
        keeps_no_names=settings.HISTORY_DETAIL == "none",
    )


# The list


def _rows(names: Sequence[MissedName]) -> list[Row]:
    by_name = _saved_under({saved.fold(each.name) for each in names})
    return [_row(each, by_name[saved.fold(each.name)]) for each in names]


def _saved_under(folded: set[str]) -> defaultdict[str, list[NamedPlace]]:
    """For each of these folded names, its place or one of its group, from each owner with one."""
    groups = NamedPlace.objects.exclude(group="").values("owner", "group").annotate(one=Min("pk"))
    of_groups = [group["one"] for group in groups if saved.fold(group["group"]) in folded]
    rows = NamedPlace.objects.filter(Q(folded_name__in=folded) | Q(pk__in=of_groups))
    found = defaultdict(list)
    for row in rows.select_related("owner__key", "owner__person").order_by("owner"):
        found[row.folded_name].append(row)
        if row.pk in of_groups:
            found[saved.fold(row.group)].append(row)
    return found


def _row(missed: MissedName, with_its_name: list[NamedPlace]) -> Row:
    askers = [asker for asker, _ in missed.askers.most_common()]
    teams = [Owner.of_team(asker.team) for asker in askers if asker.team]
    # A saved place is shown only to explain why one of those who asked no longer misses the name.
    own = [Owner.of_key(asker.key) if asker.key else Owner(Owner.STDIO) for asker in askers]
    everyone = [Owner(Owner.EVERYONE)]
    theirs = {*own, *teams, *everyone}
    shown = [place for place in with_its_name if place.owner in theirs]
    # Everyone comes first only if a team would not cover the caller who asks most.
    owners = dict.fromkeys(teams + everyone if askers[0].team else everyone + teams)
    taken = {place.owner_id for place in shown}
    can_be_saved = Owner.EVERYONE not in taken and _is_a_name(missed.name)
    return Row(
        missed,
        history_url(missed=missed.name),
        [f"{each.name} ({each.team})" if each.team else each.name for each in askers[:MAX_ASKERS]],
        len(askers[MAX_ASKERS:]),
        shown,
        [owner for owner in owners if can_be_saved and owner.id not in taken],
        "" if _is_a_typo(missed) else looks_like(missed.name),
    )


def _is_a_typo(missed: MissedName) -> bool:
    asked, offered = (key_of(text.partition(",")[0]) for text in (missed.name, missed.suggestion))
    return fuzz.ratio(asked, offered) >= 80


def _is_a_name(text: str) -> bool:
    try:
        return bool(named_places.checked_name(text))
    except ValidationError:
        return False


# Saving


def _save(request: HttpRequest, name: str) -> None:
    if not request.user.has_perm(ADD_PLACE):
        raise PermissionDenied
    text = request.POST.get("place", "")
    try:
        owner = Owner.named(team=request.POST.get("team") or None)
        found = named_places.find(profile.of_owner(owner), request.POST.get("suggested") or text)
        if found.is_close_call:  # This form saves at once, with no preview.
            advice = "Add its region, or give its coordinates."
            raise ValidationError(f"That would be {found.location.label}. {found.notes} {advice}")
        place = named_places.named(name, found)
        with transaction.atomic():
            owner.lock()
            if NamedPlace.objects.filter(owner=owner, folded_name=saved.fold(name)).exists():
                raise ValidationError(f"It is saved for {owner} already.")
            named_places.save(owner, [place])
    except ValidationError as error:
        tried = f" as “{tidy(text)[:MAX_TEXT]}”" if tidy(text) else ""
        messages.error(
            request, wording.sentences(f"“{name}” was not saved{tried}.", *error.messages)
        )
    else:
        said = f"“{name}” is saved for {owner} as {named_places.describe(place)}."
        tell = messages.warning if found.notes else messages.success
        tell(request, wording.sentences(said, found.notes))


# Photon


def _ask_photon(request: HttpRequest, name: str) -> None:
    """Search as a call would now. That asks Photon about a name that it has not been asked yet."""
    if not (name and photon.is_on()):
        raise BadRequest
    if saved.is_personal(name):
        messages.warning(request, f"“{name}” is never searched for. Save a place under that name.")
        return
    try:
        found = resolution.resolve(name)
    except Problem as problem:
        if problem.code == "place_not_found":
            messages.warning(request, f"Photon does not find “{name}” either.")
        elif problem.code in errors.OUTAGES:
            messages.error(request, f"“{name}” could not be searched for, as a search is down.")
        else:
            messages.error(request, str(errors.tool_error(problem)))
    else:
        finder = "Photon" if found.place.id.startswith(photon.ID_PREFIX) else "The usual search"
        said = f"{finder} finds “{name}” now, as {found.place.label}, so callers get that."
        messages.success(request, wording.sentences(said, places.choice_notes(found)))


_STREETS = {
    *("street", "st", "saint", "road", "rd", "avenue", "ave", "boulevard", "blvd", "lane", "ln"),
    *("drive", "dr", "way", "close", "crescent", "terrace", "court", "place", "parkway", "highway"),
    *("rue", "calle", "carrer", "avenida", "rua", "via", "ulica", "ul", "broadway", "ct"),
}
# German, Dutch and the Nordic languages join the word to the street's name.
_STREET_ENDINGS = ("strasse", "str", "weg", "gasse", "allee", "straat", "gracht", "gatan", "gade")
_LANDMARKS = {
    *("tower", "bridge", "stadium", "arena", "museum", "gallery", "castle", "palace", "opera"),
    *("cathedral", "abbey", "basilica", "church", "temple", "mosque", "monument", "memorial"),
    *("statue", "square", "plaza", "piazza", "park", "gardens", "zoo", "pier", "beach", "market"),
    *("station", "university", "college", "hospital", "hotel", "theatre", "theater", "mall"),
    *("street", "road", "avenue", "boulevard", "building", "gate", "dam", "lake"),
}


def looks_like(name: str) -> str:
    """Return "an address" or "a landmark" if the name's words suggest one, and else nothing."""
    words = words_of(name)
    if not words or words[0] in ("my", "our", "saint"):
        return ""
    plain = {word for word in words if not word[0].isdigit()}
    if len(plain) < len(set(words)):  # With a number, it is an address or a name like "Tower 2".
        has_a_street = len(plain) > 1 and plain & _STREETS
        is_joined = any(word.endswith(_STREET_ENDINGS) for word in plain)
        return "an address" if has_a_street or is_joined else ""
    # "The station" alone is someone's own name.
    return "a landmark" if len(plain - {"the"}) > 1 and plain & _LANDMARKS else ""
