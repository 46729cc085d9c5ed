"""An airport's weather in plain words."""

from tools.weather.answers import wording
from tools.weather.domain import aviation
from tools.weather.domain.aviation import AirportWeather, Phenomenon, Visibility, Wind
from tools.weather.domain.units import METRES_A_FOOT, SYSTEMS, WHOLE, System, compass

_STRENGTHS = {"-": "light ", "": "", "+": "heavy "}
_MANNERS = {
    **{"": "{}", "MI": "shallow {}", "PR": "partial {}", "BC": "patches of {}"},
    **{"DR": "drifting {}", "BL": "blowing {}", "FZ": "freezing {}", "SH": "{} showers"},
}
_KINDS = {
    **{"DZ": "drizzle", "RA": "rain", "SN": "snow", "SG": "snow grains", "IC": "ice crystals"},
    **{"PL": "ice pellets", "GR": "hail", "GS": "small hail", "UP": "precipitation"},
    **{"BR": "mist", "FG": "fog", "FU": "smoke", "VA": "volcanic ash", "DU": "dust", "SA": "sand"},
    **{"HZ": "haze", "PY": "spray", "PO": "dust whirls", "SQ": "squalls", "FC": "funnel cloud"},
    **{"SS": "sandstorm", "DS": "dust storm"},
}
_COVERS = {
    **{"CLR": "clear", "NSC": "no significant cloud", "FEW": "a few clouds"},
    **{"SCT": "scattered cloud", "BKN": "broken cloud", "OVC": "overcast", "OVX": "sky hidden"},
}
_BOUNDS = {None: "{}", "at_least": "{} or more", "below": "under {}"}


def conditions(weather: AirportWeather) -> str:
    """What falls or hangs in the air, and failing that the sky."""
    return happening(weather) or _COVERS.get(weather.cover or "", "")


def happening(weather: AirportWeather) -> str:
    found = filter(None, map(aviation.parse_phenomenon, weather.phenomena or ()))
    return ", ".join(map(_phenomenon, found))


def ceiling(weather: AirportWeather, system: System) -> str:
    """In feet whatever the units, as pilots speak of it."""
    layer = weather.ceiling
    if layer is None and weather.clouds:
        return "no ceiling below 5,000 ft" if weather.cover == "NSC" else "no ceiling"
    if layer is None or layer.feet is None:
        return "ceiling not known"
    text = f"ceiling {layer.feet:,} ft"
    if system.height.symbol != "ft":
        text += f" ({system.height.write(layer.feet * METRES_A_FOOT)})"
    return text


def visibility(seen: Visibility | None, system: System) -> str:
    """Also in the airport's own unit, where that is not the caller's."""
    if seen is None:
        return "visibility not known"
    own = SYSTEMS["imperial" if seen.is_in_miles else "metric"]
    asked, as_reported = (_distance(seen.metres, each) for each in (system, own))
    figure = asked if asked == as_reported else f"{asked} ({as_reported})"
    return f"visibility {_BOUNDS[seen.bound].format(figure)}"


def wind(blowing: Wind | None, system: System) -> str:
    if blowing is None:
        return ""
    if not (blowing.speed or blowing.gusts):
        return "calm"
    text = f"wind {'variable at ' * blowing.is_variable}{system.wind_speed.write(blowing.speed)}"
    if blowing.direction is not None:
        text += f" from the {compass(blowing.direction)} ({WHOLE(blowing.direction)}°)"
    return text + (f" gusting {system.wind_speed(blowing.gusts)}" if blowing.gusts else "")


def _distance(metres: float, system: System) -> str:
    if system.distance.symbol == "km" and metres < 1000:
        return system.height.write(metres)
    return system.distance.write(metres)


def _phenomenon(each: Phenomenon) -> str:
    strength, kinds = _STRENGTHS[each.strength], [_KINDS[kind] for kind in each.kinds]
    if each.strength == "+" and each.kinds == ("FC",):
        text = "tornado or waterspout"
    elif each.manner == "TS":  # The strength is that of what falls.
        text = "thunderstorm" + (f" with {strength}{wording.listed(kinds)}" if kinds else "")
    else:
        text = strength + _MANNERS[each.manner].format(" and ".join(kinds)).strip()
    return text + " nearby" * each.is_nearby
