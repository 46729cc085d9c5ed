"""What a summary says about how its place was chosen."""

from tools.weather.answers import wording
from tools.weather.places.resolution import Resolved

_CHOICES = {
    "seat_of_country": "{name} is a country, so this is for {place}; name a town for another part.",
    "seat_of_region": "{name} is a region, so this is for {place}; name a town for another part.",
    "centre_of_region": "{place} is a region, not a town, so this is for a point near its centre.",
    "worded": "{name}",
}
_NAMESAKES = {"also_a_country": "a country", "also_a_region": "a region in {name}"}


def on_choice(resolved: Resolved) -> str:
    """How the place was chosen, and what else has its name."""
    made = resolved.remarks
    said = [
        _CHOICES[code].format(name=name, place=resolved.place.name)
        for code, name in made
        if code in _CHOICES
    ]
    if others := [_NAMESAKES[code].format(name=name) for code, name in made if code in _NAMESAKES]:
        said.append(f"The name is also that of {' and of '.join(others)}.")
    return wording.sentences(*said)
