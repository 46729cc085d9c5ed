"""The countries that MeteoAlarm has a feed for."""

from typing import NamedTuple

from tools.weather.domain.location import Location, country_code_of
from tools.weather.sources.feeds import outlines


class Country(NamedTuple):
    id: str  # Its ISO code.
    label: str

    @property
    def slug(self) -> str:
        return _OTHER_SLUGS.get(self.id) or self.label.lower().replace(" ", "-")


_OTHER_SLUGS = {"BA": "bosnia-herzegovina", "MK": "republic-of-north-macedonia"}
# Norway has a feed too, but is left out: MET Norway answers sooner, and for a point.
_NAMES = {
    **{"AD": "Andorra", "AT": "Austria", "BA": "Bosnia and Herzegovina", "BE": "Belgium"},
    **{"BG": "Bulgaria", "CH": "Switzerland", "CY": "Cyprus", "CZ": "Czechia", "DE": "Germany"},
    **{"DK": "Denmark", "EE": "Estonia", "ES": "Spain", "FI": "Finland", "FR": "France"},
    **{"GB": "United Kingdom", "GR": "Greece", "HR": "Croatia", "HU": "Hungary", "IE": "Ireland"},
    **{"IL": "Israel", "IS": "Iceland", "IT": "Italy", "LT": "Lithuania", "LU": "Luxembourg"},
    **{"LV": "Latvia", "MD": "Moldova", "ME": "Montenegro", "MK": "North Macedonia"},
    **{"MT": "Malta", "NL": "Netherlands", "PL": "Poland", "PT": "Portugal", "RO": "Romania"},
    **{"RS": "Serbia", "SE": "Sweden", "SI": "Slovenia", "SK": "Slovakia", "UA": "Ukraine"},
}
COUNTRIES = {code: Country(code, name) for code, name in _NAMES.items()}


def country_of(place: Location) -> Country | None:
    """The country whose feed covers a place, on land or in its sea regions."""
    code = country_code_of(place) or outlines.country_at_sea((place.latitude, place.longitude))
    return COUNTRIES.get("FI" if code == "AX" else code)  # Åland is in Finland's feed.
