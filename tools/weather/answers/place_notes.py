"""What a summary says about how its place was chosen."""

from tools.weather.answers import wording
from tools.weather.domain import names
from tools.weather.domain.location import Location
from tools.weather.places.resolution import Resolved
from tools.weather.sources.photon.parser import ID_PREFIX

OSM_CREDIT = "© OpenStreetMap contributors, ODbL"

_CHOICES = {
    "seat_of_country": "{name} is a country, so this is for {place}; name a town for another part.",
    "seat_of_region": "{name} is a region, so this is for {place}; name a town for another part.",
    "seat_of_county": "{name} is a county, so this is for {place}; name a town for another part.",
    "centre_of_region": "{place} is a region, not a town, so this is for a point near its centre.",
    "centre_of_island": "{place} is an island, so this is for a point near its centre.",
    "partial_match": "The name given is only a part of {place}.",
    "other_name": "The name given was taken as another name of {place}.",
    "lookalike": "The name that gave {place} may be a typo. It could also mean {name}.",
    "postcode_unused": "The postcode is not listed for {place}, so only the name was used.",
    "matched": "The closest match is {name}.",
    "worded": "{name}",
}


def on_choice(resolved: Resolved) -> str:
    """How the place was chosen, and what else has its name."""
    place, made = resolved.place, resolved.remarks
    said = [
        _CHOICES[code].format(name=name, place=place.name)
        for code, name in made
        if code in _CHOICES
    ]
    if place.id.startswith(ID_PREFIX):
        said.append(f"Place data {OSM_CREDIT}.")
    if areas := [_area(code, name) for code, name in made if code.startswith("also_")]:
        said.append(f"The name is also that of {' and of '.join(areas)}.")
    said += [
        f"It could also mean {_rival(rival, place)}."
        for rival in resolved.alternatives
        if ("close_call", rival.id) in made
    ]
    return wording.sentences(*said)


def _area(code: str, name: str) -> str:
    if code == "also_a_region":
        return f"a region in {name}"
    return f"a country ({name})" if name else "a country"


def _rival(rival: Location, chosen: Location) -> str:
    """With no more than tells the two apart."""
    is_abroad = rival.country_code != chosen.country_code
    label = names.label(
        rival.name,
        rival.county if rival.label == chosen.label else "",
        rival.region,
        rival.country if is_abroad else "",
    )
    is_plain = rival.kind in (chosen.kind, "airport", "other")
    return label if is_plain else f"the {rival.kind} {label}"
