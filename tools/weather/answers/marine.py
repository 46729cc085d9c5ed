"""The sea now, and its highest waves on each of the next days."""

import time
from collections.abc import Iterator

from pydantic import BaseModel

from tools.weather.answers import place_notes, wording
from tools.weather.answers.frame import Number, PlaceAnswer, frame
from tools.weather.domain import clock
from tools.weather.domain.readings import Day, Marine, Moment
from tools.weather.domain.units import PLAIN, WHOLE, System, compass
from tools.weather.places.resolution import Resolved
from weathermcp.datasets.cache import Served
from weathermcp.protocol import ToolError


class CurrentSea(BaseModel):
    time: str
    wave_height: Number = None
    wave_direction: Number = None
    wave_period: Number = None
    swell_height: Number = None
    swell_direction: Number = None
    swell_period: Number = None
    sea_temperature: Number = None


class SeaDay(BaseModel):
    date: str
    wave_height_max: Number = None
    wave_direction: Number = None
    wave_period_max: Number = None
    swell_height_max: Number = None


class SeaUnits(BaseModel):
    wave_height: str
    temperature: str
    period: str = "s"
    direction: str = "degrees, coming from"


class Sea(PlaceAnswer):
    units: SeaUnits
    current: CurrentSea
    daily: list[SeaDay]

    def details(self) -> Iterator[str]:
        headings = {
            "date": "Day",
            "wave_height_max": f"Highest waves {self.units.wave_height}",
            "wave_direction": "From °",
            "wave_period_max": "Period s",
            "swell_height_max": "Highest swell",
        }
        yield wording.table(self.daily, headings)


def sea_answer(resolved: Resolved, served: Served[Marine], system: System) -> Sea:
    place, sea = resolved.place, served.data
    if not sea.is_covered:
        raise ToolError(
            wording.sentences(
                place_notes.on_choice(resolved),
                "That place is not covered by the marine forecast: it is inland, or in a port "
                "or an estuary. Try a town on the open coast, or a latitude and longitude at sea.",
            )
        )
    today = clock.local(time.time(), place.zone).date()
    days = [day for day in sea.days if day.date >= today and "wave_height_max" in day.values]
    measured = clock.local(sea.current.time, place.zone)
    summary = f"{place.label}, at {measured:%H:%M}: {_in_words(sea.current, system)}."
    if days:
        roughest = max(days, key=lambda day: day.values["wave_height_max"])
        height = system.wave_height.write(roughest.values["wave_height_max"])
        summary += f" Highest waves ahead: {height} on {wording.day(roughest.date)}."
    return Sea(
        **frame(resolved, served, summary),
        units=SeaUnits(
            wave_height=system.wave_height.symbol, temperature=system.temperature.symbol
        ),
        current=CurrentSea(
            time=clock.iso(sea.current.time, place.zone), **_converted(sea.current, system)
        ),
        daily=[SeaDay(date=day.date.isoformat(), **_converted(day, system)) for day in days],
    )


def _converted(readings: Moment | Day, system: System) -> dict[str, float | None]:
    units = {"height": system.wave_height, "temperature": system.temperature, "direction": WHOLE}
    return {
        name: units.get(name.split("_")[1], PLAIN)(value) for name, value in readings.values.items()
    }


def _in_words(now: Moment, system: System) -> str:
    values, phrases = now.values, []
    for kind, noun in (("wave", "waves"), ("swell", "swell")):
        if f"{kind}_height" in values:
            phrase = f"{noun} of {system.wave_height.write(values[f'{kind}_height'])}"
            if f"{kind}_direction" in values:
                phrase += f" from the {compass(values[f'{kind}_direction'])}"
            if f"{kind}_period" in values:
                phrase += f" every {PLAIN(values[f'{kind}_period'])} s"
            phrases.append(phrase)
    if "sea_temperature" in values:
        phrases.append(f"sea at {system.temperature.write(values['sea_temperature'])}")
    return "; ".join(phrases) or "no current reading"
