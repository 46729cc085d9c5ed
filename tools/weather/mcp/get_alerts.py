"""get_alerts: the official warnings that are in force, or still to come."""

import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.weather import gazetteer
from tools.weather.answers import errors, warnings, wording
from tools.weather.answers.all_clear import Assessment, State, assess
from tools.weather.answers.envelope import PlaceAnswer, envelope
from tools.weather.answers.places import Site
from tools.weather.datasets import warning_checks
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain.alerts import Alert, Level
from tools.weather.gazetteer import records
from tools.weather.mcp.arguments import WEATHER, PlaceArguments
from tools.weather.places.results import NamedArea
from tools.weather.sources.registry import warning_sources
from weathermcp.family import Call, Unavailable, tool

MAX_ALERTS = 20
# Limits on the characters of the alerts' descriptions and instructions. TEXT_BUDGET is divided
# among the alerts. VERBATIM_BUDGET is for a source whose terms forbid shortening its texts: each is
# given whole, or left out if it does not fit.
TEXT_BUDGET = 1000
VERBATIM_BUDGET = 12_000

Status = Literal["active", "none", "not_covered"]
_STATUS: dict[State, Status] = {"some": "active", "none": "none"}


class AlertRow(BaseModel):
    id: str
    event: str
    severity: str
    level: Level | None = None
    headline: str | None = None
    area: str | None = None
    above_m: int | None = None
    below_m: int | None = None
    starts: str | None = None
    ends: str | None = None
    expires: str | None = None
    sender: str | None = None
    issued: str | None = None
    description: str | None = None
    instruction: str | None = None

    def as_text(self) -> str:
        until = f" until {self.ends}" if self.ends else ", with no end given"
        expiry = f"; the message expires {self.expires}" if self.expires else ""
        grade = ", ".join(filter(None, [self.level, self.severity]))
        title = f"{self.event} ({grade}), from {self.starts or 'now'}{until}{expiry}"
        where = ", ".join(
            filter(None, [self.area, warnings.height_limits(self.above_m, self.below_m)])
        )
        origin = wording.sentences(self.issued or "", f"by {self.sender}" if self.sender else "")
        lines = [title, where, self.description, self.instruction, origin and f"Issued {origin}"]
        return "\n".join(filter(None, lines))


class AlertsAnswer(PlaceAnswer):
    status: Status
    alerts: list[AlertRow] = []
    unmatched_areas: list[str] | None = None

    def details(self) -> Iterator[str]:
        yield from (alert.as_text() for alert in self.alerts)
        if len(areas := self.unmatched_areas or []) > warnings.MAX_AREAS_NAMED:
            yield f"Unmatched areas: {'; '.join(areas)}"


@tool(
    scope=WEATHER,
    title="Weather alerts",
    instructions="warnings.",
    examples=[{"city": "Miami"}, {"city": "München", "language": "de"}],
)
@errors.as_tool_errors()
def get_alerts(arguments: PlaceArguments, call: Call) -> AlertsAnswer:
    """Official warnings in full for a place, region or country, where a source covers it.
    not_covered is no all-clear."""
    site = arguments.locate(call, *arguments.unused_units)
    check = warning_checks.in_full(site.resolved, site.language, call)
    return build_answer(site, check, _region_note(site, check, call))


def _namesake_region(site: Site) -> NamedArea | None:
    """The region that a town lies in, if the name that the caller gave is also its name."""
    place = site.place
    if place.kind != "town" or site.resolved.area or site.home_of:
        return None
    for _, _, area in gazetteer.areas_named(place.name.removesuffix(" City")):
        if area.level == records.Level.REGION and area.contains(place):
            return NamedArea(area.name, area.iso_code)
    return None


def _region_note(site: Site, check: WarningCheck, call: Call) -> str:
    """Whoever asks about "Niigata" may mean the prefecture, so say what else that has."""
    if not (check.served and (region := _namesake_region(site))):
        return ""
    scope = f"This is for the city, and not all of {region.name}"
    if site.place.country_code == "US":  # A state's warnings would be another large request.
        return f"{scope} state."
    whole = site._replace(resolved=site.resolved._replace(area=region))
    with suppress(Unavailable):
        found = assess(whole, warning_checks.in_full(whole.resolved, site.language, call))
        own = {(alert.event, alert.level) for alert in assess(site, check).alerts}
        if others := [each for each in found.alerts if (each.event, each.level) not in own]:
            worst = others[0].in_language(check.language)
            words = warnings.describe(worst, site.place.zone, with_area=True)
            more = f", and {len(others) - 1} more" if others[1:] else ""
            return f"{scope} region. Elsewhere in that: {words}{more}."
        if found.is_whole_area and not found.unmatched:
            return ""
    return f"{scope} region."


def build_answer(site: Site, check: WarningCheck, region_note: str = "") -> AlertsAnswer:
    place, served, found = site.place, check.served, assess(site, check)
    if served is None or found.state == "not_covered":
        sources = warning_sources()[::-1]
        territories = [name for source in sources for name in source.territories()]
        summary = wording.sentences(
            f"{site.label} is not covered: alerts are available only for "
            f"{wording.listed(territories)}. This is not an all-clear, "
            "so check the national weather service.",
            *(source.how_to_cover(place) for source in sources),
        )
        return AlertsAnswer(**envelope(site, served, summary), status="not_covered")

    site, subject, scope = _scope(site, is_whole_area=found.is_whole_area)
    shown = [alert.in_language(check.language) for alert in found.alerts[:MAX_ALERTS]]
    rows = (
        _verbatim_rows(shown, place.zone) if found.is_verbatim else _short_rows(shown, place.zone)
    )
    if found.is_whole_area:
        for alert, row in zip(shown, rows, strict=True):
            row.area = warnings.area_list(alert)
    if found.state == "some":
        outcome = _overview(found, shown, rows, place.zone)
    elif found.state == "none":
        outcome = "No weather alerts are in force."
    else:
        outcome = "No warning could be tied to this place."
    opening = f"{subject}, {wording.moment(served.encoded.fetched_at, place.zone)}."
    uncertainty = warnings.uncertainties(found, site, check.language)
    summary = wording.sentences(opening, outcome, uncertainty, scope, region_note)
    return AlertsAnswer(
        **envelope(site, served, summary, more_credits=warnings.issuer_of(served)),
        status=_STATUS.get(found.state, "not_covered"),
        alerts=rows,
        unmatched_areas=warnings.area_names(found.unmatched) or None,
    )


def _scope(site: Site, *, is_whole_area: bool) -> tuple[Site, str, str]:
    """The site for the envelope, the summary's subject, and a sentence on what it covers.

    An answer for a whole area drops the note that one town stands for that area.
    """
    place, area = site.place, site.resolved.area
    if area and is_whole_area:
        kept = tuple(each for each in site.resolved.remarks if not each.code.startswith("seat_of"))
        site = site._replace(resolved=site.resolved._replace(remarks=kept))
        return site, f"All of {area.name}", f"Times are those of {place.name}."
    return site, site.label, ""


def _overview(
    found: Assessment, shown: Sequence[Alert], rows: Sequence[AlertRow], zone: ZoneInfo
) -> str:
    alerts = found.alerts
    named = (warnings.describe(alert, zone, with_area=found.is_whole_area) for alert in shown)
    later = sum(alert.is_to_come(time.time()) for alert in alerts)
    counts = [
        wording.counted(len(alerts) - later, "active alert") if later < len(alerts) else "",
        f"{wording.counted(later, 'alert')} still to come" if later else "",
    ]
    lacks_text = any(a.description and not r.description for a, r in zip(shown, rows, strict=True))
    return wording.sentences(
        f"{' and '.join(filter(None, counts))}:",
        "; ".join(dict.fromkeys(named)) + ".",
        f"Only the {MAX_ALERTS} most severe are shown." if len(alerts) > MAX_ALERTS else "",
        "There is no room for the text of every one." if lacks_text else "",
    )


def _short_rows(alerts: Sequence[Alert], zone: ZoneInfo) -> list[AlertRow]:
    room = max(80, TEXT_BUDGET // (2 * len(alerts) or 1))
    return [
        _row(
            alert,
            zone,
            headline=_short(alert.headline, 160),
            description=_short(alert.description, room),
            instruction=_short(alert.instruction, room),
        )
        for alert in alerts
    ]


def _verbatim_rows(alerts: Sequence[Alert], zone: ZoneInfo) -> list[AlertRow]:
    rows, room = [], VERBATIM_BUDGET
    for alert in alerts:
        texts = alert.model_dump(include={"headline", "description", "instruction"})
        length = sum(len(text or "") for text in texts.values())
        rows.append(_row(alert, zone, **texts if length <= room else {}))
        room -= length if length <= room else 0
    return rows


def _row(alert: Alert, zone: ZoneInfo, **texts: Any) -> AlertRow:
    moments = ("starts", "ends", "expires", "issued")
    return AlertRow(
        id=alert.id[:200],
        event=warnings.clean_name(alert.event),
        severity=alert.severity[:20],
        level=alert.level,
        area=_short(alert.area, 80),
        above_m=alert.above_m,
        below_m=alert.below_m,
        sender=warnings.clean_name(alert.sender) or None,
        **{name: warnings.local_time(getattr(alert, name), zone) for name in moments},
        **texts,
    )


def _short(text: str | None, width: int) -> str | None:
    return textwrap.shorten(text, width, placeholder=" […]") if text else None
