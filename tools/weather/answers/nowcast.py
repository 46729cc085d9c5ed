"""Words the next two hours, and gives them as a field of an answer and as data for the card."""

from typing import Any, NamedTuple, Required
from zoneinfo import ZoneInfo

from typing_extensions import TypedDict

from tools.weather.answers import rows, wording
from tools.weather.answers.places import Site
from tools.weather.datasets.nowcasts import Kind, NowcastCheck
from tools.weather.domain import clock, next_hours
from tools.weather.domain.clock import HOUR
from tools.weather.domain.next_hours import Difference, Form, NextHours
from tools.weather.domain.readings import Moment
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System

META_KEY = "weathermcp/nowcast"

_KINDS: dict[Kind, str] = {"radar": "radar", "model": "15-minute model"}
_DIFFERENCES: dict[Difference | None, str] = {
    "wetter": "The hourly forecast differs: it is wetter.",
    "drier": "The hourly forecast differs: it is drier.",
    "timing": "The hourly forecast differs in its timing.",
    None: "",
}


class NextTwoHours(TypedDict, total=False):
    kind: Required[Kind]
    precipitation: float
    starts: str
    ends: str


class NowcastReport(NamedTuple):
    """What an answer takes from a nowcast. It is empty where there is only hourly data."""

    sentences: str = ""
    field: NextTwoHours | None = None
    credits: tuple[str, ...] = ()
    for_the_card: dict[str, Any] | None = None


def report(
    check: NowcastCheck | None,
    hourly: Timeline,
    current: Moment,
    site: Site,
    system: System,
    now: int,
    *,
    is_brief: bool,
) -> NowcastReport:
    """Report the next two hours. `is_brief` leaves the amount out of the sentences."""
    if check is None:
        return NowcastReport()
    nowcast, zone = check.nowcast, site.place.zone
    if not (check.served and nowcast and (ahead := next_hours.read(nowcast, now))):
        return NowcastReport(f"There is no {_KINDS[check.kind]} data right now, only hourly.")
    form = None
    if ahead.spells:
        form = next_hours.form_of(ahead.spells[0], hourly, at_elevation=bool(site.height))
    difference = next_hours.difference(ahead, hourly)
    differs_now = next_hours.differs_now(ahead, current, form)
    text = _wet(ahead, form, zone) if form else f"dry for {_length(ahead)}"
    unit, until = system.precipitation, wording.time(ahead.span.end, zone)
    if not ahead.is_whole:
        text += f"; not known after {until}"
    elif form and not is_brief:
        amount = f"about {unit.say(ahead.amount)}" if unit(ahead.amount) else "only a trace"
        text += f"; {amount}{' as water' if form == 'snow' else ''} by {until}"
    sentences = wording.sentences(
        wording.as_sentence([f"{text} ({_KINDS[check.kind]})"]),
        "The current conditions differ." if differs_now else "",
        _DIFFERENCES[difference],
    )
    figures = rows.known(
        {
            "precipitation": unit(ahead.amount) if ahead.is_whole else None,
            "starts": ahead.starts and clock.iso(ahead.starts, zone),
            "ends": ahead.ends and clock.iso(ahead.ends, zone),
        }
    )
    amounts = zip(ahead.steps.seconds, ahead.steps.column("precipitation"), strict=True)
    for_the_card = {
        "start": clock.iso(ahead.span.start, zone),
        "end": clock.iso(ahead.span.end, zone),
        "form": form,
        "again": clock.iso(ahead.spells[1].start, zone) if ahead.spells[1:] else None,
        "differs": bool(difference or differs_now),
        # Each step's seconds, and its rate in mm an hour.
        "steps": [(seconds, round((mm or 0) * HOUR / seconds, 2)) for seconds, mm in amounts],
    }
    credit = check.served.dataset.credit_of(check.served.encoded.provider)
    field = rows.known({"kind": check.kind, **figures}) if figures else None
    return NowcastReport(sentences, field, (credit,), for_the_card if field else None)


def _wet(ahead: NextHours, form: Form, zone: ZoneInfo) -> str:
    """As "rain starts in about 20 minutes, at 11:40, and stops around 12:10"."""

    def soon(instant: int) -> str:
        minutes = 5 * round((instant - ahead.span.start) / (5 * 60))
        wait = f"about {minutes} minutes" if minutes else "a minute or two"
        return f"in {wait}, at {wording.time(instant, zone)}"

    text = form.replace("_", " ")
    if ahead.starts:
        text += f" starts {soon(ahead.starts)}"
        text += f", and stops around {wording.time(ahead.ends, zone)}" if ahead.ends else ""
    elif ahead.ends:
        text += f" stops {soon(ahead.ends)}"
    else:
        text += f" goes on for at least {_length(ahead)}"
    if later := ahead.spells[1:]:
        text += f", with more {'on and off ' if later[1:] else ''}"
        text += f"from {wording.time(later[0].start, zone)}"
    return text


def _length(ahead: NextHours) -> str:
    """How far the nowcast reaches. It is rounded down, so that it promises no more than it has."""
    if ahead.span.seconds == next_hours.SECONDS_AHEAD:
        return "the next 2 hours"
    return f"the next {ahead.span.seconds // (5 * 60) * 5} minutes"
