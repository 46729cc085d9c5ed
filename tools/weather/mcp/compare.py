from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from tools.weather.answers import base, rows, summaries, wording
from tools.weather.datasets.forecasts import forecast_for
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.units import SYSTEMS
from tools.weather.mcp.arguments import WEATHER, Days, Name, Start, TimeOfDay, UnitsName
from tools.weather.places.resolution import resolve
from weathermcp.protocol import Answer, Arguments, Call, ToolError, Unavailable, tool
from weathermcp.storage import threads


class Comparison(Arguments):
    cities: list[Name] = Field(
        min_length=2, max_length=10, description='2 to 10 places, each as "Nice" or "Paris, TX".'
    )
    start: Start = None
    days: Days = None
    time_of_day: TimeOfDay = None
    units: UnitsName = "metric"


class _Subject(BaseModel):
    place: base.Place | None = None
    error: str | None = None
    first_date: str | None = None
    last_date: str | None = None


class Result(rows.Figures, _Subject):
    alternatives: list[base.Alternative] | None = None
    stale: bool | None = None


class ComparisonAnswer(Answer):
    summary: str
    units: base.Units
    results: list[Result]
    source: base.Source

    def as_text(self) -> str:
        cells = [
            dict(result) | {"place": result.place.label} for result in self.results if result.place
        ]
        headings = {"place": "Place", "first_date": "From", "last_date": "To"}
        table = wording.table(cells, headings | rows.figure_headings(self.units))
        notes = [
            f"City {position}: {result.error}"
            if result.error
            else f"City {position} could also be: {'; '.join(a.as_text() for a in others)}"
            for position, result in enumerate(self.results, 1)
            if (others := result.alternatives or []) or result.error
        ]
        return "\n\n".join([self.summary, table, "\n".join([*notes, self.source.as_text()])])


class _Entrant(NamedTuple):
    result: Result
    label: str
    outlook: AskedTime
    source: base.Source
    remarks: list[str]


@tool(scope=WEATHER, title="Compare weather")
def compare_weather(arguments: Comparison, call: Call) -> ComparisonAnswer:
    """Compares the forecasts of 2 to 10 places over the same local days and hours, and ranks them
    by warmth and dryness."""
    outcomes = threads.run_all(lambda city: _enter(call, city, arguments), arguments.cities)
    entrants = [outcome for outcome in outcomes if isinstance(outcome, _Entrant)]
    failures = {n: error for n, error in enumerate(outcomes, 1) if isinstance(error, ToolError)}
    if not entrants:
        kind = Unavailable if any(isinstance(each, Unavailable) for each in outcomes) else ToolError
        raise kind(
            wording.sentences(
                "No city could be compared.",
                *(f"City {n}: {error}" for n, error in failures.items()),
            )
        )

    system = SYSTEMS[arguments.units]
    windows = {str(entrant.outlook) for entrant in entrants}
    summary = wording.sentences(
        *base.warnings(None),
        f"{windows.pop()}." if len(windows) == 1 else "Each place by its own dates.",
        _ranking(
            "Warmest", entrants, lambda each: each.temperature_max, system.temperature.symbol, -1
        ),
        _ranking(
            "Driest",
            entrants,
            lambda each: each.precipitation,
            f" {system.precipitation.symbol}",
            1,
        ),
        *dict.fromkeys(remark for entrant in entrants for remark in entrant.remarks),
        f"No answer for city {' or '.join(map(str, failures))}: see its error." if failures else "",
    )
    return ComparisonAnswer(
        summary=summary,
        units=base.Units.of(system),
        results=[
            each.result if isinstance(each, _Entrant) else Result(error=str(each))
            for each in outcomes
        ],
        source=_joint_source([entrant.source for entrant in entrants]),
    )


def _enter(call: Call, city: str, arguments: Comparison) -> _Entrant | ToolError:
    try:
        resolved = resolve(call, city)
        place = resolved.place
        outlook = AskedTime.asked(place, arguments.start, arguments.days, arguments.time_of_day)
        served = forecast_for(call, place)
        summed = outlook.sum_up(served.stored.data.periods)
    except ToolError as error:
        return error
    result = Result(
        place=base.Place.of(place),
        first_date=outlook.days[0].isoformat(),
        last_date=outlook.days[-1].isoformat(),
        alternatives=(base.alternatives(resolved) or [])[:1] or None,
        stale=served.is_stale or None,
        **dict(rows.figures(summed, SYSTEMS[arguments.units])),
    )
    age = wording.duration(served.stored.age)
    remarks = [
        resolved.note,
        outlook.caveat,
        f"The data for {place.name} is stale, {age} old." if served.is_stale else "",
        f"Some hours are missing for {place.name}." if summed.incomplete else "",
        summaries.coarse_periods(outlook.select(served.stored.data.periods)),
    ]
    return _Entrant(result, place.label, outlook, base.Source.of(served, place), remarks)


def _ranking(
    title: str,
    entrants: list[_Entrant],
    value: Callable[[Result], float | None],
    unit: str,
    sign: int,
) -> str:
    scores = [(score, each.label) for each in entrants if (score := value(each.result)) is not None]
    scores.sort(key=lambda scored: sign * scored[0])
    listed = "; ".join(f"{label} ({score}{unit})" for score, label in scores)
    return listed and f"{title} first: {listed}."


def _joint_source(sources: list[base.Source]) -> base.Source:
    """The oldest, with every provider's credit."""
    oldest = min(sources, key=lambda source: datetime.fromisoformat(source.fetched_at))
    attribution = "; ".join(dict.fromkeys(source.attribution for source in sources))
    return oldest.model_copy(update={"attribution": attribution})
