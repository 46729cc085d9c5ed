"""Turns ranked candidates into findings: the matches, and what to say about the choice."""

from collections.abc import Iterator

from tools.weather.domain.names import key_of
from tools.weather.places import areas, slips
from tools.weather.places.findings import MAX_MATCHES, Findings, Match, NamedArea, Remark
from tools.weather.places.ranking import Candidate, is_close_call, likelihood
from tools.weather.places.reading import Reading


def findings(reading: Reading) -> Findings:
    best, *others = reading.ranked
    # An area that lost is told by a remark, since its seat does not have the name.
    close = (each for each in others if not each.area and is_close_call(best, each))
    rival = _airport_as_written(reading) or next(close, None)
    listed = [each for each in others if not each.area or (best.area and each.naming == "own")]
    if rival and rival not in listed[: MAX_MATCHES - 1]:
        listed.insert(MAX_MATCHES - 2, rival)
    return Findings(
        matches=tuple(
            Match(
                place=each.place,
                likelihood=likelihood(each),
                is_own_name=each is rival or _goes_by_the_name(each, best),
            )
            for each in [best, *listed][:MAX_MATCHES]
        ),
        remarks=(
            *_on_the_match(reading, best, rival),
            *areas.remarks_on_rivals(reading.query, reading.area_names, best),
            *([Remark("close_call", rival.place.id)] if rival else []),
        ),
        area=NamedArea(best.area.name, best.area.iso_code) if best.area else None,
    )


def _goes_by_the_name(candidate: Candidate, best: Candidate) -> bool:
    if candidate.naming == "stem":  # Nobody means Bergen op Zoom by the name of a far larger city.
        return best.naming != "own" or is_close_call(best, candidate)
    return candidate.naming not in ("other", "part")


def _airport_as_written(reading: Reading) -> Candidate | None:
    """An airport of just that name that lost, as Stewart Airport does to New York Stewart."""
    key, best = key_of(reading.query.name), reading.ranked[0]
    exact = (each for each in reading.ranked if key_of(each.place.name) == key)
    first = next(exact, best)
    return first if first is not best and first.kind == "airport" else None


def _on_the_match(reading: Reading, best: Candidate, rival: Candidate | None) -> Iterator[Remark]:
    if best.area and best.area.is_county:
        yield Remark("seat_of_county", best.area.name)
    elif best.area:
        yield Remark(
            "seat_of_country" if best.area.is_country else "seat_of_region", best.area.name
        )
    elif best.kind in ("area", "island"):
        yield Remark("centre_of_island" if best.kind == "island" else "centre_of_region")
    if best.naming == "part":
        yield Remark("partial_match")
    if slips.is_doubtful_other_name(reading.query, best):
        yield Remark("other_name")
    lookalike = slips.larger_lookalike(reading.query, best)
    if lookalike and not (rival and rival.place.id == lookalike.id):
        yield Remark("lookalike", lookalike.label)
    if reading.query.postcode and not best.has_postcode:
        yield Remark("postcode_unused")
