"""The gazetteer's rows for airports."""

from collections import defaultdict
from collections.abc import Mapping

from tools.weather.domain.geometry import distance_km
from tools.weather.domain.names import airport_words, key_of, words_of
from tools.weather.places.airports import SERVED_WITHIN_KM
from tools.weather.places.atlas import Row
from tools.weather.places.ranking import MAJOR_CITY, SMALL_TOWN
from tools.weather.sources.airports import reader
from tools.weather.sources.airports.reader import ListedAirport

# Model-written: the busiest airport of each city that has several large ones.
_MAIN_AIRPORTS = """
    AMS ARN BKK BRU CDG CGK CNF CTS DFW DSS DXB ESB EZE FCO GIG GRU GYD HND IAD IAH ICN IST JFK JNB
    KEF KIX LHR MEL MEX MXP NGO ORD OSL OTP PEK PVG SVO TFS TPE YUL YYZ
"""


def airport_rows(cities: list[Row], names: list[Row], countries: Mapping[str, str]) -> list[Row]:
    airports = list(reader.airports())
    served_keys = {key_of(airport.city) for airport in airports if airport.iata}
    by_id, by_key = {city["geonames_id"]: city for city in cities}, defaultdict(list)
    for name in names:
        if name["key"] in served_keys:
            by_key[name["key"]].append(by_id[name["city_id"]])

    rows = []
    for airport in airports:
        words, city_words = airport_words(airport.name), words_of(airport.city)
        searched = dict.fromkeys([*words, *city_words, *words_of(airport.iata)])
        rows.append(
            airport._asdict()
            | {
                "key": "".join(words),
                "short_key": "".join(word for word in words if word not in city_words),
                "words": f" {' '.join(searched)} ",
                "country": countries.get(airport.country_code, ""),
                "size": _size(airport, by_key.get("".join(city_words), [])),
            }
        )
    return rows


def _size(airport: ListedAirport, cities: list[Row]) -> int:
    """The data has no traffic figures, so an airport is judged by its name and its city."""
    if not airport.iata:
        return 500
    here = airport.latitude, airport.longitude
    served: int = max(
        (
            city["population"]
            for city in cities
            if distance_km(here, (city["latitude"], city["longitude"])) < SERVED_WITHIN_KM
        ),
        default=0,
    )
    if airport.iata in _MAIN_AIRPORTS.split():
        return 2 * max(served, MAJOR_CITY)
    if airport.metro or "International" in airport.name:
        return max(served, MAJOR_CITY)
    return max(served // 4, SMALL_TOWN)
