"""Resolves a TAF's overlapping groups into periods that are each complete in themselves."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tools.weather.domain.airport_weather import AirportWeather, Taf, TafGroup
from tools.weather.domain.clock import Stretch


class TafPeriod(NamedTuple):
    stretch: Stretch
    weather: AirportWeather  # With all that its group leaves unsaid filled in.
    group: TafGroup


def resolve(taf: Taf) -> list[TafPeriod]:
    """In the order in which they begin, with what prevails before what lies over it.

    While a BECMG is under way either state may hold, so there two prevailing periods overlap.
    """
    prevailing = list(_prevailing(taf))
    temporary = [
        TafPeriod(
            base.stretch.inside(Stretch(group.start, group.end)),
            base.weather.changed_by(group.weather),
            group,
        )
        for group in taf.groups
        if group.is_temporary
        for base in prevailing
    ]
    periods = (period for period in (*prevailing, *temporary) if period.stretch.seconds)
    return sorted(periods, key=lambda period: period.stretch.start)


def during(periods: Sequence[TafPeriod], stretches: Sequence[Stretch]) -> list[TafPeriod]:
    """The periods, cut to those stretches."""
    cut = (
        period._replace(stretch=period.stretch.inside(stretch))
        for stretch in stretches
        for period in periods
    )
    return [period for period in cut if period.stretch.seconds]


def _prevailing(taf: Taf) -> Iterator[TafPeriod]:
    groups = sorted(
        (group for group in taf.groups if not group.is_temporary),
        key=lambda group: (group.start, group.change == "BECMG"),
    )
    weather = AirportWeather()
    for index, group in enumerate(groups):
        weather = weather.changed_by(group.weather) if group.change == "BECMG" else group.weather
        later = groups[index + 1 :]
        # It lasts until the next change is complete, and no FM lets anything earlier go on.
        ends = [each.end for each in later[:1] if each.change == "BECMG"]
        ends += [each.start for each in later if each.change != "BECMG"]
        stretch = Stretch(group.start, min(ends, default=taf.end))
        yield TafPeriod(stretch.inside(Stretch(taf.start, taf.end)), weather, group)
