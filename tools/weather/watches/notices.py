"""The scope of watches, their MCP event, and the words of each kind of notice."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from tools.weather.answers import limits, warnings, wording
from tools.weather.answers.limits import Status
from tools.weather.answers.places import Site
from tools.weather.domain.alerts import Alert
from tools.weather.domain.clock import Interval
from tools.weather.domain.episodes import Episode, News
from tools.weather.models import Watch
from tools.weather.watches.terms import Terms, some_of
from weathermcp.family import scope
from weathermcp.family.notices import event, publish

WATCHES = scope(
    "watches",
    "Watch places, and be told of breaches and warnings",
    instructions="Watch only when asked to tell later.",
    personal=True,
    needs_worker=True,
)

STOPPED = "stopped"  # The headline of a watch's last notice.

Kind = Literal["breach", "cleared", "warning", "unchecked"]


class NoticeRow(BaseModel):
    id: str
    time: str
    watch: str
    place: str
    kind: Kind
    text: str


EVENT = event(
    "weather.notice",
    "One of the user's watches has news: a breach of its limits, its clearing, an official "
    "warning, or that it is not being checked.",
    payload=NoticeRow,
    scope=WATCHES,
    tools=["list_watches"],
)


class Draft(NamedTuple):
    kind: Kind
    place: str
    headline: str
    text: str


def send(watch: Watch, drafts: Sequence[Draft]) -> None:
    """Store the notices. Call this in the transaction that notes that they have been told."""
    for kind, place, headline, text in drafts:
        publish(
            EVENT,
            watch.owner,
            subject=watch.folded_name,
            title=f"{watch.name}: {headline}",
            text=text,
            fields={"watch": watch.name, "place": place, "kind": kind},
            with_team=bool(watch.terms.get("tell_team")),
        )


def breach(terms: Terms, site: Site, name: str, news: News, source: str) -> Draft:
    criteria, found = terms.criteria, news.breaches
    broken = criteria._replace(limits=list(dict.fromkeys(each.limit for each in found)))
    what = limits.breaches(found, site.place.zone, criteria.system, days="dated")
    text = wording.sentences(
        "This updates an earlier notice." if news.is_an_update else "",
        f"{name} is forecast to be out of limits: {what}.",
        "It may last longer." if news.may_last_longer else "",
        f"The limit: {', '.join(limits.describe(broken))}.",
        limits.gusts_note(broken),
        source,
    )
    return Draft("breach", name, f"out of limits at {site.name}", text)


def cleared(
    terms: Terms,
    site: Site,
    name: str,
    ended: Sequence[Episode],
    standing: Sequence[Episode],
    lead: Interval,
    doubt: str,
) -> Draft:
    def described(episode: Episode) -> str:
        (limit,) = (each for each in terms.criteria.limits if each.name == episode.limit)
        when = limits.spans([Interval(episode.start, episode.end)], site.place.zone, days="dated")
        return f"{limits.title(limit)} ({when})"

    parts = [
        f"the breach for {described(each)} "
        + ("is over" if each.start <= lead.start else "is no longer forecast")
        for each in ended
    ]
    if standing:
        rest = f"Still standing: {'; '.join(map(described, standing))}."
    elif doubt:
        rest = doubt
    else:
        hours = f", {terms.hours_in_words}," if terms.hours_in_words else ""
        rest = f"No breach is forecast{hours} in {terms.ahead(site, lead.start)}."
    headline = f"{'partly ' if standing or doubt else ''}cleared at {site.name}"
    return Draft("cleared", name, headline, f"{name}: {'; '.join(parts)}. {rest}")


def warning(
    site: Site, name: str, alerts: Sequence[Alert], unmatched: Sequence[Alert], credit: str
) -> Draft:
    def listed(some: Sequence[Alert], with_area: bool) -> str:
        shown = [each.in_language(site.language) for each in some[: warnings.MAX_WARNINGS]]
        return "; ".join(
            warnings.describe(each, site.place.zone, with_area=with_area, dated=True)
            for each in shown
        )

    text = wording.sentences(
        f"Official warning for {name}: {listed(alerts, False)}." if alerts else "",
        f"This official warning may include {name}: {listed(unmatched, True)}."
        if unmatched
        else "",
        credit,
    )
    return Draft("warning", name, f"official warning for {site.name}", text)


def unchecked(terms: Terms, names: Sequence[str], since: float, reason: str) -> Draft:
    text = (
        f"{some_of(names)} could not be checked since {_moment(terms, since)}, so silence does not "
        f"mean that all is well. {reason} You will be told when it is checked again."
    )
    return Draft("unchecked", some_of(names), "not being checked", text)


def gap(terms: Terms, names: Sequence[str], since: float, seen: str) -> Draft:
    """The notice of a long gap in the checks that is only known afterwards, as after a shutdown."""
    text = f"{some_of(names)} went unchecked from {_moment(terms, since)} until now. {seen}"
    return Draft("unchecked", some_of(names), "was not checked for a while", text)


def resumed(names: Sequence[str], status: Status, seen: str) -> Draft:
    """The notice that checks have resumed. Its kind follows the status, so it hides no breach."""
    kinds: dict[Status, Kind] = {"within": "cleared", "breached": "breach", "unknown": "unchecked"}
    text = f"Checks of {some_of(names)} have resumed. {seen}"
    return Draft(kinds[status], some_of(names), "being checked again", text)


def stopped(terms: Terms, reason: str, *, may_resume: bool = False) -> Draft:
    then = "unless that changes" if may_resume else "from it"
    text = f"This watch has stopped, as {reason}. No more notices will come {then}."
    return Draft("unchecked", some_of(terms.names), STOPPED, text)


def _moment(terms: Terms, instant: float) -> str:
    place = terms.sites[0].place
    is_one_zone = all(site.place.timezone == place.timezone for site in terms.sites)
    return wording.moment(instant, place.zone) + ("" if is_one_zone else f" in {terms.names[0]}")
