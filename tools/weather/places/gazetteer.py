"""Questions that our own list of cities answers, with no upstream."""

from collections.abc import Sequence
from functools import cache

from django.db.models import Q
from rapidfuzz import process
from rapidfuzz.distance import OSA

from tools.weather.domain.location import Location
from tools.weather.domain.names import area_words, key_of, tidy
from tools.weather.models import Airport, City, CityName, Territory, TerritoryName

MAX_COMPLETIONS = 20
TWO_TYPOS_FROM_LENGTH = 7


def by_id(geonames_id: int) -> Location | None:
    city = City.objects.filter(pk=geonames_id).first()
    return city.location if city else None


def named(key: str) -> list[Location]:
    """The cities that go by this name, in any language."""
    return [city.location for city in City.objects.filter(cityname__key=key)]


def airport(code: str) -> Location | None:
    found = Airport.objects.filter(Q(code=code.upper()) | Q(iata=code.upper())).first()
    return found.location if found else None


def territories_named(name: str) -> list[TerritoryName]:
    """By that very name, or else without its kind: "Washington State", "Co. Wicklow"."""
    key, bare = key_of(name), "".join(area_words(name))
    found = TerritoryName.objects.filter(key__in={key, bare}).select_related("territory")
    exact = [each for each in found if each.key == key]
    return exact or [
        each
        for each in found
        if not each.territory.is_country and each.standing != TerritoryName.Standing.CODE
    ]


def with_country(place: Location) -> Location:
    """The geocoder gives a dependent territory's code, but not its name."""
    if place.country or not place.country_code:
        return place
    return place.model_copy(update={"country": _countries().get(place.country_code, "")})


def in_english(places: Sequence[Location]) -> list[Location]:
    """With our own names for their regions and countries, and for those that are our cities."""
    numbers = [int(place.id.removeprefix("geonames:")) for place in places]
    cities = City.objects.in_bulk(numbers)
    regions = Territory.objects.in_bulk({place.region_id for place in places})
    english = []
    for number, place in zip(numbers, places, strict=True):
        names = {"country": _countries().get(place.country_code, place.country)}
        if region := regions.get(place.region_id):
            names["region"] = region.name
        if city := cities.get(number):
            names |= {"name": city.name, "county": city.county}
        english.append(place.model_copy(update=names))
    return english


@cache
def _countries() -> dict[str, str]:
    countries = Territory.objects.filter(level=Territory.Level.COUNTRY)
    return dict(countries.values_list("country_code", "name"))


def starting_with_word(word: str) -> list[Location]:
    cities = City.objects.filter(name__istartswith=f"{word} ").order_by("-population")
    return [city.location for city in cities[:5]]


def spelt_like(key: str, *, most_typos: int = 2) -> list[Location]:
    """The closest first, and of those the largest."""
    if len(key) < 3:
        return []
    # One typo leaves the first letter or the last alone, and changes the length by one at most.
    nearby = CityName.objects.filter(
        Q(key__startswith=key[0]) | Q(key__endswith=key[-1]),
        typo_length__gt=0,
        typo_length__range=(len(key) - 1, len(key) + 1),
    )
    close = process.extract(
        key,
        set(nearby.values_list("key", flat=True)),
        scorer=OSA.distance,
        score_cutoff=min(most_typos, 1 + (len(key) >= TWO_TYPOS_FROM_LENGTH)),
        limit=50,
    )
    typos = {name: distance for name, distance, _ in close}
    names = CityName.objects.filter(key__in=typos, typo_length__gt=0).select_related("city")
    ranked = sorted(names, key=lambda name: (typos[name.key], -_prominence(name)))
    return [city.location for city in dict.fromkeys(name.city for name in ranked)]


def complete(typed: str) -> list[str]:
    """City names that begin so, each in a form that leads back to that city."""
    cities = City.objects.filter(key__startswith=key_of(tidy(typed[:200])), is_district=False)
    names: list[str] = []
    for city in cities.order_by("-population")[:MAX_COMPLETIONS]:
        names.append(city.location.label if city.name in names else city.name)
    return names


def _prominence(name: CityName) -> float:
    return name.city.population / (1 if name.key == name.city.key else 20)
