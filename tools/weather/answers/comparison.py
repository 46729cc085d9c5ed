"""Several places' forecasts, ranked."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel

from tools.weather.answers import place_notes, rows, summaries, wording
from tools.weather.answers.forecast import asked_steps
from tools.weather.answers.frame import (
    Provenance,
    Units,
    warnings,
)
from tools.weather.answers.named_places import Alternative, NamedPlace, alternatives
from tools.weather.domain import totals
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import Stretch
from tools.weather.domain.readings import Forecast
from tools.weather.domain.units import System
from tools.weather.places.resolution import Resolved
from weathermcp.datasets.cache import Served
from weathermcp.protocol import Answer, ToolError, Unavailable


class _PlaceAndDates(BaseModel):
    place: NamedPlace | None = None
    error: str | None = None
    first_date: str | None = None
    last_date: str | None = None


class ComparedPlace(rows.FigureRow, _PlaceAndDates):
    alternatives: list[Alternative] | None = None
    stale: bool | None = None


class ComparisonAnswer(Answer):
    summary: str
    units: Units
    results: list[ComparedPlace]
    source: Provenance

    def as_text(self) -> str:
        headings = {"place": "Place", "first_date": "From", "last_date": "To"}
        table = wording.table(
            [result for result in self.results if result.place],
            headings | rows.figure_headings(self.units),
            place=[result.place.label for result in self.results if result.place],
        )
        notes = [
            f"City {position}: {result.error}"
            if result.error
            else f"City {position} could also be: {'; '.join(a.as_text() for a in others)}"
            for position, result in enumerate(self.results, 1)
            if (others := result.alternatives or []) or result.error
        ]
        return "\n\n".join([self.summary, table, "\n".join([*notes, self.source.as_text()])])


class Entrant(NamedTuple):
    """One place's part of the answer."""

    result: ComparedPlace
    label: str
    asked_time: str
    source: Provenance
    remarks: list[str]


def entrant(
    resolved: Resolved, served: Served[Forecast], asked: AskedTime, system: System
) -> Entrant:
    place = resolved.place
    timeline = served.data.timeline.overlapping(
        Stretch(asked.stretches[0].start, asked.stretches[-1].end)
    )
    steps = asked_steps(timeline, asked)
    incomplete = any(totals.is_incomplete(timeline, stretch) for stretch in asked.stretches)
    result = ComparedPlace(
        place=NamedPlace.of(place),
        first_date=asked.days[0].isoformat(),
        last_date=asked.days[-1].isoformat(),
        alternatives=(alternatives(resolved) or [])[:1] or None,
        stale=served.is_stale or None,
        **rows.figures(totals.sum_up(steps, incomplete=incomplete), system),
    )
    age = wording.duration(served.age)
    remarks = [
        place_notes.on_choice(resolved),
        wording.caveat(asked),
        f"The data for {place.name} is stale, {age} old." if served.is_stale else "",
        f"Some hours are missing for {place.name}." if incomplete else "",
        summaries.long_steps(steps),
    ]
    source = Provenance.of(served, place)
    return Entrant(result, place.label, wording.asked_time(asked), source, remarks)


def comparison(outcomes: Sequence[Entrant | ToolError], system: System) -> ComparisonAnswer:
    entrants = [outcome for outcome in outcomes if isinstance(outcome, Entrant)]
    failures = {n: error for n, error in enumerate(outcomes, 1) if isinstance(error, ToolError)}
    if not entrants:
        kind = Unavailable if any(isinstance(each, Unavailable) for each in outcomes) else ToolError
        reasons = (f"City {n}: {error}" for n, error in failures.items())
        raise kind(wording.sentences("No city could be compared.", *reasons))

    times = {each.asked_time for each in entrants}
    degrees, depth = system.temperature.symbol, f" {system.precipitation.symbol}"
    summary = wording.sentences(
        *warnings(None),
        f"{times.pop()}." if len(times) == 1 else "Each place by its own dates.",
        _ranking("Warmest", entrants, lambda each: each.temperature_max, degrees, -1),
        _ranking("Driest", entrants, lambda each: each.precipitation, depth, 1),
        *dict.fromkeys(remark for each in entrants for remark in each.remarks),
        f"No answer for city {' or '.join(map(str, failures))}: see its error." if failures else "",
    )
    return ComparisonAnswer(
        summary=summary,
        units=Units.of(system),
        results=[
            each.result if isinstance(each, Entrant) else ComparedPlace(error=str(each))
            for each in outcomes
        ],
        source=_joint_source([each.source for each in entrants]),
    )


def _ranking(
    title: str,
    entrants: list[Entrant],
    value: Callable[[ComparedPlace], float | None],
    unit: str,
    sign: int,
) -> str:
    scores = [(score, each.label) for each in entrants if (score := value(each.result)) is not None]
    scores.sort(key=lambda scored: sign * scored[0])
    listed = "; ".join(f"{label} ({score}{unit})" for score, label in scores)
    return listed and f"{title} first: {listed}."


def _joint_source(sources: list[Provenance]) -> Provenance:
    """The oldest, with every provider's credit."""
    oldest = min(sources, key=lambda source: datetime.fromisoformat(source.fetched_at))
    attribution = "; ".join(dict.fromkeys(source.attribution for source in sources))
    return oldest.model_copy(update={"attribution": attribution})
