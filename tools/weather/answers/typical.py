"""Typical weather, which answers for dates that no forecast reaches: its totals and its words."""

from datetime import timedelta
from typing import NamedTuple, cast

from tools.weather.answers import phrases, rows, wording
from tools.weather.datasets import normals
from tools.weather.datasets.extras import Extended
from tools.weather.domain import climate, clock
from tools.weather.domain.aggregates import Aggregate, Totals
from tools.weather.domain.asked_time import FORECAST_DAYS, AskedTime
from tools.weather.domain.climate import Normal
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Months
from tools.weather.domain.timeline import NO_STEPS
from tools.weather.domain.units import PLAIN, System
from weathermcp.family import Call, Unavailable
from weathermcp.family.datasets import Served

TOO_LITTLE_DATA = "The archive has too little data for that place to say what is typical."


class Typical(NamedTuple):
    """What the asked days are usually like at one place."""

    served: Served[Months]
    asked: AskedTime
    normal: Normal

    @property
    def caution(self) -> str:
        first, last = (self.served.data.months[end].year for end in (0, -1))
        return f"Not a forecast: dates so far ahead get the typical weather of {first} to {last}."

    @property
    def aggregate(self) -> Aggregate:
        """It has no hours. Its lowest and highest temperatures are those of a usual day."""
        normal = self.normal
        figures = {
            "temperature_min": normal.low,
            "temperature_max": normal.high,
            "temperature_mean": normal.mean,
            "precipitation": normal.precipitation,
            "snowfall": normal.snowfall,
        }
        totals = Totals(figures, None, incomplete=False)
        return Aggregate(self.asked, NO_STEPS, totals, {}, None)

    def totals(self, system: System) -> rows.TotalsRow:
        start, end = (clock.iso(instant, self.asked.zone) for instant in self.asked.span)
        figures = rows.figures(self.aggregate.totals, system, [*rows.FigureRow.__annotations__])
        wet_days = round(self.normal.wet_share * len(self.asked.days), 2)
        return cast(rows.TotalsRow, {"start": start, "end": end, **figures, "wet_days": wet_days})

    def in_words(self, system: System) -> str:
        return tell(self.normal, len(self.asked.days), system)


def look_up(place: Location, asked: AskedTime, call: Call) -> Typical:
    """Raises Unavailable."""
    months = climate.months_for_totals(asked.days)
    served = normals.get(place, call, months)
    year = climate.typical_year(served.data.months)
    if not year.keys() >= months:
        raise Unavailable(TOO_LITTLE_DATA)
    return Typical(served, asked, climate.normal_over(asked.days, year))


def tell(normal: Normal, day_count: int, system: System) -> str:
    """As "Highs of 20°C and lows of 12°C. 60 mm of precipitation on 8 wet days, a 27% chance…"."""
    high, low = map(system.temperature.say, (normal.high, normal.low))
    warmth = f"Highs of {high} and lows of {low}."
    if day_count == 1:  # A day's mean amount is one that hardly any day has.
        as_snow = ", at times with snow" if system.snowfall(normal.snowfall) else ""
        return f"{warmth} {normal.wet_share:.0%} of days are wet{as_snow}."
    fallen = phrases.amount_of(normal.precipitation, system.precipitation, "precipitation")
    if wet_days := PLAIN.spoken(normal.wet_share * day_count):
        fallen += f" on {wording.counted(wet_days, 'wet day')}"
    if round(normal.wet_share, 2):
        fallen += f", a {normal.wet_share:.0%} chance {'' if wet_days else 'of a wet day '}each day"
    elif normal.precipitation:
        fallen += ", and rarely a wet day" if normal.wet_share else ", and no wet day"
    snow = phrases.amount_of(normal.snowfall, system.snowfall, "snow") if normal.snowfall else ""
    return f"{warmth} {wording.as_sentence([fallen, snow])}"


def caveats(asked: AskedTime, include: tuple[str, ...]) -> str:
    """Say what typical weather could not use of the question."""
    unused = f"Typical weather does not have: {', '.join(include)}." if include else ""
    return wording.sentences(wording.caveats(asked), unused)


def first_forecast(asked: AskedTime) -> str:
    day = asked.days[0] - timedelta(days=FORECAST_DAYS - 1)
    return f"A forecast can be had from {wording.dates(day, day)}."


def beyond_the_forecast(asked: AskedTime, extended: Extended, system: System) -> str:
    """For asked dates after the forecast ends, say so, with their typical weather if known."""
    if not asked.beyond:
        return ""
    ends = "The forecast ends there."
    if failure := extended.failures.get("normal"):
        return f"{ends} Typical weather for later dates is missing. {failure}"
    if not extended.typical_year:
        return ends
    later = asked.days_beyond
    normal = climate.normal_over(later, extended.typical_year)
    return (
        f"{ends} Typical of {wording.days(later[0], later[-1])}, and not a forecast: "
        f"{phrases.value_range(system.temperature, normal.low, normal.high)}, with "
        f"{phrases.amount_of(normal.precipitation, system.precipitation, 'precipitation')} and "
        f"{normal.wet_share:.0%} of days wet."
    )
