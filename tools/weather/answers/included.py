"""What a summary says of the things that `include` asked for."""

from tools.weather.answers import rows, summaries, wording
from tools.weather.datasets.extras import Extended
from tools.weather.domain.aggregates import Aggregate, Totals
from tools.weather.domain.units import System
from tools.weather.domain.variables import EXTRAS, MEAN, RANGE, VARIABLES

_TITLES = {"soil_temperature": "topsoil temperature", "radiation": "solar radiation"}
# For each name in `include`, a figure that the totals hold only if its data could be fetched.
_TELLING = {name: name + next(iter(VARIABLES[name].sums)) for name in EXTRAS} | {
    "normal": "precipitation_normal",
    "confidence": "temperature_spread",
}


def sentences(extended: Extended, digest: Aggregate, system: System) -> str:
    if not extended.include and extended.stale_age is None:
        return ""
    phrases = [phrase(name, digest.totals, system) for name in extended.include]
    return wording.sentences(wording.as_sentence(phrases), shortfall(extended, digest))


def phrase(name: str, summed: Totals, system: System) -> str:
    """The words for one name in `include`, or "" if its data is missing."""
    figure = summed.figures.get
    if (value := figure(_TELLING[name])) is None:
        return ""
    if name == "normal":
        return _against_normal(summed, system)
    if name == "confidence":
        spread = system.temperature_difference.write(value)
        return f"confidence in the temperatures is {rows.confidence(value)} (spread {spread})"
    unit, title = system.unit_of(name), _TITLES.get(name, name.replace("_", " "))
    if VARIABLES[name].sums is RANGE:
        return f"{title} {summaries.span(unit, value, figure(f'{name}_max'))}"
    if VARIABLES[name].sums is MEAN:
        return f"{title} {unit.write(value)} on average"
    return f"{unit.write(value)} of {title}"


def shortfall(extended: Extended, digest: Aggregate) -> str:
    """What is missing and why, and what is old."""
    missing = [name for name in extended.include if _TELLING[name] not in digest.totals.figures]
    patchy = [
        name
        for name in extended.include
        if name not in {*missing, "normal"}
        and None in digest.steps.column(name if name in EXTRAS else _TELLING[name])
    ]
    by_reason: dict[tuple[str, str], list[str]] = {}
    for name in (*missing, *patchy):
        reason = extended.failures.get(name, "")
        lead = "Missing for some hours" if name in patchy else "Missing"
        if name in missing and not reason:
            lead = "Missing, as no source has it for that time"
        by_reason.setdefault((lead, reason), []).append(name)
    age = extended.stale_age
    return wording.sentences(
        *(
            wording.sentences(f"{lead}: {', '.join(names)}.", reason)
            for (lead, reason), names in by_reason.items()
        ),
        "" if age is None else f"Some of what was included is stale, {wording.duration(age)} old.",
    )


def _against_normal(summed: Totals, system: System) -> str:
    amount = system.precipitation.write(summed.figures["precipitation_normal"])
    wetness = f"normal precipitation for that time is {amount}"
    if (difference := summed.figures.get("temperature_vs_normal")) is None:
        return wetness
    return f"{difference_in_words(difference, system)} normal for the dates; {wetness}"


def difference_in_words(difference: float, system: System) -> str:
    unit = system.temperature_difference
    if not unit(difference):
        return "as warm as"
    return f"{unit.write(abs(difference))} {'warmer' if difference > 0 else 'colder'} than"
