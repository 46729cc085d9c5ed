"""What the History tab shows: the filters in force, a page of requests, and their number."""

import time
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from django.conf import settings
from django.http import QueryDict

from weathermcp.console import display
from weathermcp.core import moments
from weathermcp.history import filters, pages, search, selection, usage
from weathermcp.history.selection import LAST_HOURS, BadFilter, Counted, Selection
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.tools import TOOLS
from weathermcp.storage import paging, planning

PAGE = 50
MOST_COUNTED = 1000  # Counting a million records would take longer than all the rest of the page.
# They say which page is wanted. The last three were Django's, in the links of version 1.0.
_NOT_FILTERS = ("cursor", "p", "o", "e")


class Extent(NamedTuple):
    listed: int | None  # None if counting the records would take too long.
    counted: int | None  # None if no usage total counts just these requests.

    @property
    def not_listed(self) -> int:
        if self.listed is None or self.counted is None:
            return 0
        return max(0, self.counted - self.listed)


class Menu(NamedTuple):
    name: str
    label: str
    options: Mapping[str, str]
    chosen: str


def filters_in(query: QueryDict) -> dict[str, str]:
    return selection.tidy({name: query.get(name) for name in query if name not in _NOT_FILTERS})


def context(query: QueryDict) -> dict[str, Any]:
    given = filters_in(query)
    menus = list(_menus(given))
    shown = {"q", "since", "until", *(menu.name for menu in menus)}
    form = {
        "given": given,
        "menus": menus,
        "hidden": {name: given[name] for name in given if name not in shown}.items(),
    }
    try:
        chosen = selection.select(given)
        page = pages.page_of(chosen, query.get("cursor"), PAGE)
    except (BadFilter, paging.BadCursor) as error:
        return form | {"problem": display.problem(error), "chips": _chips(given, {})}
    searched_back_to = extent = None
    if page.next and len(page.rows) < PAGE:
        searched_back_to, _ = paging.read_cursor(page.next)
    else:
        extent = _extent(chosen, None if page.next or query.get("cursor") else len(page.rows))
    return form | {
        "chips": _chips(given, _in_words(given, chosen)),
        "records": page.rows,
        "extent": extent,
        "searched_back_to": searched_back_to,
        "older_url": page.next and display.history_url(**given, cursor=page.next),
        "newest_url": query.get("cursor") and display.history_url(**given),
        "export_query": display.query(**given),
        "misses_old_records": given.keys() & {"q", "place"} and search.misses_old_records(),
    }


def _extent(chosen: Selection, listed: int | None) -> Extent:
    """`listed` is known when all the records fit one page."""
    counted = chosen.counted()
    if listed is None:
        listed = _length(chosen, counted)
    return Extent(listed, counted.requests if counted else None)


def _length(chosen: Selection, counted: Counted | None) -> int | None:
    if counted and counted.without_a_record is not None and _is_all_kept(chosen):
        with_records = counted.requests - counted.without_a_record
        if with_records > MOST_COUNTED:
            return with_records
    first = chosen.records().values("pk")[: MOST_COUNTED + 1]
    is_short = counted and counted.requests <= MOST_COUNTED
    found = list(first) if is_short else planning.fetch_if_quick(first)
    return None if found is None or len(found) > MOST_COUNTED else len(found)


def _is_all_kept(chosen: Selection) -> bool:
    kept_since = time.time() - settings.HISTORY_RETENTION_DAYS * 86_400
    if chosen.since and chosen.since.timestamp() >= kept_since:
        return True
    return not usage.all_time().filter(dimension="outcome", starts__lt=kept_since).exists()


def _in_words(given: Mapping[str, str], chosen: Selection) -> dict[str, str]:
    words = {name: condition.words for name, condition in chosen.conditions.items()}
    if "since" in given:
        words["since"] = f"From {_spaced(moments.start_of(given['since']))}"
    if chosen.until:
        words["until"] = f"Before {_spaced(chosen.until)}"
    return words | {"last": f"Last {given.get('last')}"}


def _spaced(moment: datetime) -> str:
    return moments.as_text(moment).replace("T", " ")


def _chips(given: Mapping[str, str], words: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each filter in force, and the address of the list without it."""
    return [
        (
            words.get(name, f"{name}: {given[name]}"),
            display.history_url(**{other: given[other] for other in given if other != name}),
        )
        for name in given
    ]


def _menus(given: Mapping[str, str]) -> Iterator[Menu]:
    """No menu takes its options from the records, as Django's filters do: that is slow."""
    keys = ApiKey.objects.values_list("pk", "name", "team")

    def worded(conditions: Mapping[str, filters.Condition]) -> dict[str, str]:
        return {value: condition.words for value, condition in conditions.items()}

    for name, label, options in (
        ("last", "Time", {span: f"Last {span}" for span in LAST_HOURS}),
        ("outcome", "Outcome", worded(filters.OUTCOMES)),
        ("key_id", "Key", {str(pk): name for pk, name, _ in keys}),
        ("team", "Team", {team: team for team in sorted(key[2] for key in keys) if team}),
        ("tool", "Tool", {tool.name: tool.name for tool in TOOLS.values()}),
        ("cache", "Cache", worded(filters.CACHE_RESULTS)),
        ("source", "Source", worded(filters.SOURCES)),
        ("slower_than", "Duration", {str(ms): f"Over {ms:,} ms" for ms in (100, 1000, 5000)}),
    ):
        chosen = given.get(name, "")
        if chosen:
            options.setdefault(chosen, chosen)
        yield Menu(name, label, options, chosen)
