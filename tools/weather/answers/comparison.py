"""Several places' forecasts: ranked, or as the legs of a trip."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel

from tools.weather.answers import (
    forecast,
    included,
    older_hours,
    rankings,
    rows,
    series,
    summaries,
    tables,
    times,
    warnings,
    wording,
)
from tools.weather.answers.frame import (
    DeepUnits,
    Provenance,
    Site,
    cautions,
    named_place,
    notes_on,
)
from tools.weather.answers.named_places import Alternative, NamedPlace, alternatives
from tools.weather.answers.warnings import Warned, WithWarnings
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import aggregates
from tools.weather.domain.aggregates import Aggregate
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.readings import Forecast
from tools.weather.domain.units import System
from weathermcp.datasets.cache import Served
from weathermcp.family import Answer, Call, ToolError, Unavailable


class _PlaceAndDates(BaseModel):
    place: NamedPlace | None = None
    error: str | None = None
    first_date: str | None = None
    last_date: str | None = None


class ComparedPlace(WithWarnings, rows.FigureRow, _PlaceAndDates):
    totals: rows.TotalsRow | None = None
    alternatives: list[Alternative] | None = None
    stale: bool | None = None
    chart: series.Hidden = None


class ComparisonAnswer(Answer):
    summary: str
    units: DeepUnits
    results: list[ComparedPlace]
    source: Provenance

    def as_meta(self) -> dict[str, Any]:
        return series.as_meta([result.chart for result in self.results])

    def add_to_record(self, call: Call) -> None:
        call.answer = self.summary
        self.source.add_to_record(call)

    def as_text(self) -> str:
        """The table has the totals, as the summary does, and not the hours that have passed."""
        answered = [result for result in self.results if result.place]
        figures = [result.totals or result for result in answered]
        headings = {"place": "Place", "first_date": "First day", "last_date": "Last"}
        table = wording.table(
            figures,
            headings | {"wet_days": "Wet days"} | tables.figure_headings(figures, self.units),
            place=[result.place.label for result in answered if result.place],
            first_date=[result.first_date for result in answered],
            last_date=[result.last_date for result in answered],
            wind_direction=tables.compass_points([each.wind_direction for each in figures]),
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
    site: Site
    asked: AskedTime
    ahead: Aggregate
    source: Provenance
    warned: Warned
    remarks: list[str]


def entrant(
    site: Site,
    served: Served[Forecast],
    check: WarningCheck,
    extended: Extended,
    asked: AskedTime,
    system: System,
) -> Entrant:
    place = site.place
    days, ahead = forecast.summed_ahead(extended, asked)
    warned = warnings.during(ahead.asked.intervals, check, site)
    source = Provenance.of(served, place, asked.span, [*extended.credits, *warned.credits])
    whole_span = (
        ahead if ahead.asked is asked else aggregates.aggregate(extended.timeline, asked, days)
    )
    result = ComparedPlace(
        place=named_place(site, served),
        first_date=asked.days[0].isoformat(),
        last_date=asked.days[-1].isoformat(),
        totals=forecast.totals_ahead(ahead, system),
        **warned.fields,
        alternatives=(alternatives(site.resolved) or [])[:1] or None,
        stale=source.stale or None,
        chart=series.of(ahead, system),
        **rows.figures(whole_span.totals, system),
    )
    age = wording.duration(served.age)
    shortfall = included.shortfall(extended, ahead)
    beyond = forecast.beyond_the_forecast(asked, extended, system)
    remarks = [
        notes_on(site),
        times.passed_hours(asked, ahead.asked),
        times.caveats(asked).replace(" there.", f" in {place.name}."),
        f"{place.name}: {beyond}" if beyond and extended.typical_year else beyond,
        f"The data for {place.name} is stale, {age} old." if served.is_stale else "",
        older_hours.in_words(served, place, asked.span),
        f"Some hours are missing for {place.name}." if ahead.totals.incomplete else "",
        f"{place.name}: {shortfall}" if shortfall else "",
        summaries.long_steps(ahead.steps),
    ]
    return Entrant(result, site, asked, ahead, source, warned, remarks)


def comparison(
    outcomes: Sequence[Entrant | ToolError],
    system: System,
    include: tuple[str, ...],
    *,
    is_trip: bool,
    unused: Sequence[str],
) -> ComparisonAnswer:
    entrants = [outcome for outcome in outcomes if isinstance(outcome, Entrant)]
    failures = {n: error for n, error in enumerate(outcomes, 1) if isinstance(error, ToolError)}
    if not entrants:
        kind = Unavailable if any(isinstance(each, Unavailable) for each in outcomes) else ToolError
        reasons = (f"City {n}: {error}" for n, error in failures.items())
        raise kind(wording.sentences("No city could be compared.", *reasons))

    places = [rankings.Contender(each.site, each.asked, each.ahead) for each in entrants]
    icy = [each.site.place.name for each in entrants if forecast.may_be_icy(each.ahead)]
    summary = wording.sentences(
        *cautions(None),
        *dict.fromkeys(each.warned.serious for each in entrants),
        rankings.of_trip(places, system, include, has_every_leg=not failures)
        if is_trip
        else rankings.of_places(places, system, include),
        f"Frost or ice is possible in {wording.listed(icy)}. {summaries.NO_ROAD_DATA}"
        if icy
        else "",
        *warnings.remarks_on([(each.site.name_as_asked, each.warned) for each in entrants]),
        *dict.fromkeys(remark for each in entrants for remark in each.remarks),
        f"Not used, as dates was given: {', '.join(unused)}." if unused else "",
        f"No answer for city {' or '.join(map(str, failures))}: see its error." if failures else "",
    )
    return ComparisonAnswer(
        summary=summary,
        units=DeepUnits.of(system, include),
        results=[
            each.result if isinstance(each, Entrant) else ComparedPlace(error=str(each))
            for each in outcomes
        ],
        source=_joint_source([each.source for each in entrants]),
    )


def _joint_source(sources: list[Provenance]) -> Provenance:
    """The oldest, with every provider's credit."""
    oldest = min(sources, key=lambda source: datetime.fromisoformat(source.fetched_at))
    credits = (credit for source in sources for credit in source.attribution.split("; "))
    attribution = "; ".join(dict.fromkeys(credits))
    providers = [provider for source in sources for provider in source.providers]
    return oldest.model_copy(update={"attribution": attribution, "providers": providers})
