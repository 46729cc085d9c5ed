"""Reads a nowcast: when precipitation starts and stops, what it is, and how the hours differ."""

from typing import Literal, NamedTuple

from tools.weather.domain import story
from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.conditions import is_wet
from tools.weather.domain.readings import Moment, Nowcast
from tools.weather.domain.timeline import Timeline

SECONDS_AHEAD = 2 * HOUR
OLDEST_SECONDS = 15 * 60  # Radar gives an image every five minutes, so this one has missed two.
SHORTEST_SECONDS = 15 * 60  # A nowcast that reaches less far than this is not used.
# A whole series of radar reaches 115 minutes from its image, which can be OLDEST_SECONDS old.
WHOLE_SECONDS = 90 * 60
MUCH_MORE_TIMES, MUCH_MORE_MM = 2, 1  # An amount differs from another if it is more by both.

Form = Literal["rain", "freezing_rain", "sleet", "snow", "rain_or_snow"]
Difference = Literal["wetter", "drier", "timing"]

_FORMS: dict[story.Kind, Form] = {
    "freezing_rain": "freezing_rain",
    "freezing_drizzle": "freezing_rain",
    "sleet": "sleet",
    "snow": "snow",
}


class NextHours(NamedTuple):
    """A nowcast, from now until two hours have passed or its first gap."""

    steps: Timeline
    spells: list[Interval]  # Of precipitation.

    @property
    def span(self) -> Interval:
        return self.steps.span

    @property
    def amount(self) -> float:
        return _amount(self.steps, self.span)

    @property
    def is_whole(self) -> bool:
        """Whether it reaches far enough to stand for the next two hours."""
        return self.span.seconds >= WHOLE_SECONDS

    @property
    def is_wet_now(self) -> bool:
        return bool(self.spells) and self.starts is None

    @property
    def starts(self) -> int | None:
        """When the first spell starts, unless it has begun."""
        return next((start for start, _ in self.spells[:1] if start > self.span.start), None)

    @property
    def ends(self) -> int | None:
        """When the first spell ends, unless it lasts as long as the data."""
        return next((end for _, end in self.spells[:1] if end < self.span.end), None)


def read(nowcast: Nowcast, now: int) -> NextHours | None:
    """None if the nowcast is old, or has too little from now on."""
    if now - nowcast.issued_at > OLDEST_SECONDS:
        return None
    starts, ends, amounts, known_until = [], [], [], now
    for start, end, rate in nowcast.steps:
        if rate is not None and start <= known_until < min(end, now + SECONDS_AHEAD):
            starts.append(known_until)
            ends.append(known_until := min(end, now + SECONDS_AHEAD))
            amounts.append(rate * (ends[-1] - starts[-1]) / HOUR)
    if known_until - now < SHORTEST_SECONDS:
        return None
    steps = Timeline(starts, ends, [None] * len(starts), {"precipitation": amounts})
    return NextHours(steps, [each.span for each in story.spells(steps, amounts, len(steps))])


def form_of(spell: Interval, hourly: Timeline, *, at_elevation: bool) -> Form:
    """What falls in a spell. A nowcast does not say, so the forecast for those hours decides."""
    hours = hourly.overlapping(spell)
    low = hours.lowest("temperature", spell)
    forms = {_FORMS.get(kind, "rain") for kind in story.falling(hours).kinds}
    if not forms:
        if low is not None and low <= story.SNOW_UP_TO:
            return "snow"
        return "rain_or_snow" if low is None or story.may_be_icy(low) else "rain"
    if "freezing_rain" in forms:
        return "freezing_rain"
    # At an asked elevation the provider lowers the temperature, but does not turn rain into snow.
    may_be_snow = at_elevation and forms == {"rain"} and story.may_be_icy(low)
    return "rain_or_snow" if len(forms) > 1 or may_be_snow else forms.pop()


def difference(ahead: NextHours, hourly: Timeline) -> Difference | None:
    """How the hourly forecast differs from the nowcast, in the hours that they share."""
    hours = hourly.overlapping(ahead.span)
    amounts, chances = hours.column("precipitation"), hours.column("precipitation_probability")
    is_wetter = is_drier = False
    for step, hour in enumerate(map(Interval, hours.starts, hours.ends)):
        if any(spell.start < hour.end and hour.start < spell.end for spell in ahead.spells):
            is_drier |= amounts[step] == 0
        else:
            is_likely = (chances[step] or 0) >= story.LIKELY
            is_wetter |= bool(amounts[step]) or is_wet(hours.conditions[step]) or is_likely
    if None not in amounts:
        ours, theirs = ahead.amount, _amount(hours, ahead.span)
        if max(ours, theirs) > MUCH_MORE_TIMES * min(ours, theirs) + MUCH_MORE_MM:
            return "wetter" if theirs > ours else "drier"
    if is_wetter:
        return "timing" if is_drier else "wetter"
    return "drier" if is_drier else None


def differs_now(ahead: NextHours, current: Moment, form: Form | None) -> bool:
    """Whether only one of the two is wet now, or the current conditions name another form."""
    condition, amount = current.condition, current.values.get("precipitation")
    if condition and is_wet(condition):
        named = next((_FORMS[kind] for kind in _FORMS if kind in condition), "rain")
        return not ahead.is_wet_now or form not in (named, "rain_or_snow")
    is_known = condition is not None or amount is not None
    return is_known and bool(amount) != ahead.is_wet_now


def _amount(steps: Timeline, span: Interval) -> float:
    """The precipitation in the span. A step that is partly in it counts by its share."""
    return sum(
        amount * (min(end, span.end) - max(start, span.start)) / (end - start)
        for start, end, amount in zip(
            steps.starts, steps.ends, steps.column("precipitation"), strict=True
        )
        if amount
    )
