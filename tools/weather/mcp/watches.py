"""watch_weather, list_watches and stop_watch: saved checks that tell their owner of changes."""

import time
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Annotated

from pydantic import BaseModel, Field

from tools.weather.answers import errors, limits, warnings, wording
from tools.weather.answers.all_clear import assess
from tools.weather.answers.envelope import attribution, cautions
from tools.weather.answers.limits import SiteWeather, Status
from tools.weather.answers.places import Site, choice_notes
from tools.weather.answers.warnings import WarningReport
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import clock, dates
from tools.weather.domain.alerts import Level
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR, Hours, Interval
from tools.weather.domain.names import tidy
from tools.weather.domain.problems import Problem
from tools.weather.mcp.arguments import SitesAndLimits, When, alternative_spellings, record_place
from tools.weather.mcp.check_weather_limits import Checked, look_up, sources_of, summarize
from tools.weather.models import Watch
from tools.weather.profiles import profile
from tools.weather.profiles.named_places import MAX_NAME
from tools.weather.profiles.saved import fold
from tools.weather.sources.registry import warning_source_for
from tools.weather.watches import checking, fetching, saving
from tools.weather.watches.notices import WATCHES, NoticeRow
from tools.weather.watches.terms import Terms, some_of
from weathermcp.family import Answer, Arguments, Call, ToolError, tool
from weathermcp.family.simulation import is_demo
from weathermcp.family.storage import Owner
from weathermcp.family.upstream import run_all

MAX_NOTICES = 60  # In one list, shared evenly between its watches.
MAX_NOTICES_A_WATCH = 12
# Why the warnings of some places cannot be watched: silence would not mean that there is none.
NO_SOURCE = "No source of official warnings covers {}. Leave warning_level out, or those places."
TOO_WIDE = "Warnings are watched at one point, which would miss parts of {}. Give towns there."
AT_A_BORDER = "The warnings of another country may apply to {}. Give a town on each side."
NO_WARNINGS = "It will send no notice of official warnings, as it has no warning_level."
_LEVELS = {"yellow": "yellow", "orange": "orange", "amber": "orange", "red": "red"}

Found = dict[str, tuple[SiteWeather, WarningCheck]]  # By the id of a site's subject.


class WatchName(Arguments):
    name: str = Field(max_length=MAX_NAME, description='The watch\'s, as "Frost at the farm".')


class WatchArguments(SitesAndLimits, WatchName):
    warning_level: Annotated[Level | None, alternative_spellings(_LEVELS)] = Field(
        None, description="Also tell of official warnings from yellow (all), orange or red up."
    )
    lead_hours: int = Field(24, ge=1, le=168, description="How long before a breach to tell.")
    until: When = Field(None, description="The last date. Default: until stopped.")
    tell_team: bool = Field(False, description="Also tell the team's channels.")


class WatchRow(BaseModel):
    name: str
    status: Status
    checked_at: str | None = None
    notices: list[NoticeRow] | None = None


class WatchesAnswer(Answer):
    summary: str
    watches: list[WatchRow]

    def as_text(self) -> str:
        lines = [
            f"{notice.time[:16].replace('T', ' ')} UTC, {watch.name}, {notice.kind}: {notice.text}"
            for watch in self.watches
            for notice in watch.notices or ()
        ]
        return "\n\n".join(filter(None, [self.summary, "\n".join(lines)]))


@tool(
    scope=WATCHES,
    title="Watch the weather",
    read_only=False,
    examples=[{"name": "Frost", "cities": ["Leeds"], "min_temperature": 1}],
)
@errors.as_tool_errors()
def watch_weather(arguments: WatchArguments, call: Call) -> WatchesAnswer:
    """Keeps checking places, and tells the user once when a limit is forecast to be broken, when
    that clears, and of warnings. Only if they ask to be told later. The same name replaces it.
    Relay who will be told."""
    caller, owner = profile.of(call), Owner.of_caller(call.caller)
    name, criteria = tidy(arguments.name)[:MAX_NAME], arguments.criteria(caller)
    if not fold(name):
        raise ToolError("Invalid name. Give one with letters or digits.")
    if not (criteria.limits or arguments.warning_level):
        raise ToolError("Give at least one limit, such as min_temperature, or a warning_level.")
    if not caller.is_complete:
        raise Problem("profile_unavailable")
    sites = _all_found(arguments.locate(caller), call)
    hours = dates.parse_hours(arguments.time_of_day) if arguments.time_of_day else None
    terms = Terms.of(
        sites,
        criteria,
        hours=hours,
        until=_last_day(arguments.until, hours, sites) if arguments.until else None,
        **arguments.model_dump(include={"warning_level", "lead_hours", "tell_team"}),
    )
    if terms.warning_level:
        _refuse_warnings(NO_SOURCE, [site for site in sites if not warning_source_for(site.place)])
        _refuse_warnings(TOO_WIDE, [site for site in sites if site.is_wider_than_its_point])
    saving.check_room(owner, name, terms)

    found = _look_up(terms, call)
    key_id = (call.caller.on_behalf_of or call.caller).key_id
    watch, is_replaced = saving.save(owner, key_id, name, terms)
    checking.look(
        watch,
        terms,
        lambda site, _: found[site.subject.id][0],
        lambda site: found[site.subject.id][1],
    )
    summary = wording.sentences(
        *cautions(None),
        f"{'Replaced' if is_replaced else 'Saved'} the watch {name}, for {terms.describe()}.",
        saving.who_is_told([watch]),
        "" if terms.warning_level else NO_WARNINGS,
        _seen_now(terms, found),
        *dict.fromkeys(choice_notes(site.resolved, among_others=True) for site in sites),
    )
    rows = [_row(each, 0) for each in saving.of(owner).filter(pk=watch.pk)]
    return WatchesAnswer(summary=summary, watches=rows)


def _all_found(located: Sequence[Site | Problem], call: Call) -> list[Site]:
    """A watch with a site missing would be silent about it, so every name has to be found."""
    sites = []
    for number, each in enumerate(located, 1):
        if isinstance(each, Problem):
            error = errors.tool_error(each)
            which = f" Place {number}:" if located[1:] else ""
            raise type(error)(f"Nothing was saved.{which} {error}")
        sites.append(record_place(each.at_height(), call))
    return sites


def _last_day(text: str, hours: Hours | None, sites: Sequence[Site]) -> date:
    parser = min(
        (dates.Parser(time.time(), site.place.zone) for site in sites), key=lambda each: each.today
    )
    phrase = parser.read(text, "until")
    last = (
        clock.local(phrase.exact.end - 1, parser.zone).date() if phrase.exact else phrase.dates.last
    )
    # "Tonight" ends on the next date. A watch of nights covers that by itself.
    if phrase.hours and phrase.hours.is_overnight and not (hours and hours.is_overnight):
        last += timedelta(days=1)
    if last < parser.today:
        raise ToolError(f"Invalid until: that date has passed (today is {parser.today}).")
    if last.year > parser.today.year + 100:
        raise ToolError("Invalid until: it is too far ahead. Leave it out to watch until stopped.")
    return last


def _refuse_warnings(reason: str, sites: Sequence[Site]) -> None:
    if sites:
        names = errors.some_of([site.name_as_asked for site in sites])
        raise ToolError(f"Nothing was saved. {reason.format(names)}")


def _look_up(terms: Terms, call: Call) -> Found:
    """Get what the watch would see now. Watched warnings are waited for in full."""
    if terms.limits:
        found = look_up(terms.sites, terms.criteria, call)
    else:
        found = [(SiteWeather(site), WarningCheck("off")) for site in terms.sites]
    if terms.warning_level:
        checks = run_all(lambda site: fetching.warnings_at(site, call), terms.sites)
        # A service may say only when it is asked that a point is outside its area.
        assessed = [
            (site, assess(site, check)) for site, check in zip(terms.sites, checks, strict=True)
        ]
        _refuse_warnings(
            NO_SOURCE, [site for site, each in assessed if each.state == "not_covered"]
        )
        _refuse_warnings(AT_A_BORDER, [site for site, each in assessed if "border" in each.gaps])
        found = [(weather, check) for (weather, _), check in zip(found, checks, strict=True)]
    return {site.subject.id: each for site, each in zip(terms.sites, found, strict=True)}


def _seen_now(terms: Terms, found: Found) -> str:
    """What check_weather_limits would say of the hours within the lead time, and the warnings."""
    checked, others = [], []
    for name, site in zip(terms.names, terms.sites, strict=True):
        weather, check = found[site.subject.id]
        report = warnings.report(assess(site, check), check, site, with_name=True)
        # Two names can stand for one place, so the weather gets this site's.
        if outcome := _within_the_lead(terms, weather._replace(site=site), report):
            checked.append(outcome)
        else:
            others.append((name, report))
    when, idle = terms.ahead(terms.sites[0], time.time()), [name for name, _ in others]
    return wording.sentences(
        summarize(checked, terms.criteria, when) if checked else "",
        *warnings.openings_for_several(others),
        f"No watched hour is within {when} for {some_of(idle)}." if idle and terms.limits else "",
        *(warnings.comparison_remarks(others, is_for_a_plan=True) if others else ()),
        _credit(checked, [report for _, report in others]),
    )


def _within_the_lead(terms: Terms, weather: SiteWeather, report: WarningReport) -> Checked | None:
    """The site's check, or None if no limit applies to any hour within the lead time."""
    site, start = weather.site, clock.hour_of(time.time())
    end = start + (terms.lead_hours + 1) * HOUR
    intervals = terms.intervals(site, Interval(start, end)) if terms.limits else []
    finding = limits.check(weather, intervals, terms.criteria)
    if not finding.verdict.hours:
        return None
    # A breach is given whole, as its notice gives it, and not only up to the lead time.
    longer = terms.intervals(site, Interval(start, end + checking.LOOK_BEYOND - HOUR))
    whole = limits.check(weather, longer, terms.criteria).breaches
    finding = finding._replace(breaches=[each for each in whole if each.span.start < end])
    days = [clock.local(each.start, site.place.zone).date() for each in intervals]
    return Checked(weather, AskedTime(site.place.zone, days, intervals), finding, report)


def _credit(checked: Sequence[Checked], reports: Sequence[WarningReport]) -> str:
    """The sources' terms ask for this wherever their data is shown."""
    credits = [source.attribution for each in checked for source in sources_of(each)]
    if warned := [credit for report in reports for credit in report.credits]:
        credits.append(attribution(*warned))
    parts = dict.fromkeys(part for credit in credits for part in credit.split("; "))
    return f"Source: {'; '.join(parts).rstrip('.')}." if parts and not is_demo() else ""


@tool(scope=WATCHES, title="List watches")
def list_watches(arguments: Arguments, call: Call) -> WatchesAnswer:
    """The user's watches, what each sees, and its latest notices. unknown is not safe."""
    owner = Owner.of_caller(call.caller)
    watches = list(saving.of(owner))
    ended = saving.lately_ended(owner)
    if not watches:
        return WatchesAnswer(summary=wording.sentences("There are no watches.", *ended), watches=[])
    each_has = max(1, min(MAX_NOTICES_A_WATCH, MAX_NOTICES // len(watches)))
    summary = wording.sentences(
        *cautions(None),
        *(
            f"{watch.name} ({Terms.model_validate(watch.terms).describe()}). "
            f"{checking.current(watch)[1]}"
            for watch in watches
        ),
        *ended,
        saving.who_is_told(watches),
    )
    return WatchesAnswer(summary=summary, watches=[_row(watch, each_has) for watch in watches])


@tool(scope=WATCHES, title="Stop a watch", read_only=False, destructive=True)
def stop_watch(arguments: WatchName, call: Call) -> WatchesAnswer:
    """Ends one of the user's watches. It gives those that remain."""
    watches = saving.of(Owner.of_caller(call.caller))
    if not (watch := watches.filter(folded_name=fold(arguments.name)).first()):
        names = [each.name for each in watches]
        known = f"These are running: {errors.some_of(names)}." if names else "There are none."
        raise ToolError(f"No watch has that name. {known}")
    saving.stop(watch, by_owner=True)
    summary = f"Stopped the watch {watch.name}. No more notices will come from it."
    return WatchesAnswer(summary=summary, watches=[_row(each, 0) for each in watches])


def _row(watch: Watch, notice_count: int) -> WatchRow:
    notices = saving.latest_notices(watch, notice_count) if notice_count else None
    return WatchRow(
        name=watch.name,
        status=checking.current(watch)[0],
        checked_at=watch.last_checked and watch.last_checked.isoformat(timespec="seconds"),
        notices=None if notices is None else [NoticeRow(**each.payload) for each in notices],
    )
