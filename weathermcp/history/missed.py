"""The names of places that callers asked for and did not get.

A miss is counted in a usage rollup for its name, team and caller, so listing the names reads no
record, and erasing a key deletes whole rollups. Its record is found through a mark in its topic.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import product
from typing import NamedTuple

import orjson
from django.db.models import Max, Min, Q, QuerySet, Sum

from weathermcp.history.entries import Entry
from weathermcp.history.models import UsageRollup
from weathermcp.keys.models import ApiKey
from weathermcp.storage import bulk
from weathermcp.storage.models import is_demo

MAX_READ = 20_000  # Pairs of a name and a caller. Beyond that, the rarest and oldest are left out.

_MISSED = UsageRollup.Dimension.MISSED
_SPACE_TO_DROP = re.compile(r"(?<!\d) | (?!\d)")


class Asker(NamedTuple):
    name: str
    team: str  # Its team at the time.
    key: ApiKey | None  # None for a call over stdio or from the console.


@dataclass
class MissedName:
    name: str  # As its most frequent caller spelt it.
    last_asked: datetime  # To the minute for three hours, the hour for three days, then the day.
    suggestion_id: str = ""  # The first place that the caller was offered instead, if any.
    suggestion: str = ""
    askers: Counter[Asker] = field(default_factory=Counter)  # Each one's number of requests.

    @property
    def requests(self) -> int:
        return self.askers.total()


def fold(name: str) -> str:
    """A name without case or spaces, except between digits, so that "1 2" is not "12"."""
    return _SPACE_TO_DROP.sub("", " ".join(name.casefold().split()))


def topic_id(name: str) -> str:
    """What stands for the name among the ids of a topic's places."""
    return f"missed:{fold(name)}"


def rollups_of(entry: Entry) -> Iterator[tuple[str, str, str]]:
    """Yield the dimension, value and label of the rollup for each name that the request missed."""
    caller = entry.key_id or entry.key_name
    for folded, name in {fold(name): name for name in entry.missed}.items():
        label = orjson.dumps([name, *entry.missed[name]]).decode()
        yield _MISSED.value, f"{folded}\n{entry.team or ''}\n{caller}", label


def in_rollups(name: str) -> Q:
    return Q(dimension=_MISSED, value__startswith=f"{fold(name)}\n")


def names() -> list[MissedName]:
    """The names that were missed in this mode, in the days that the history holds."""
    rows = list(
        _rollups(simulated=is_demo())
        .values_list("value")
        .annotate(Min("label"), requests=Sum("calls", filter=Q(span="day")), last=Max("starts"))
        .filter(requests__gt=0)
        .order_by("-requests", "-last", "value")[:MAX_READ]
    )
    callers = {value.rpartition("\n")[2] for value, *_ in rows}
    keys = ApiKey.objects.in_bulk([int(caller) for caller in callers if caller.isdecimal()])
    found: dict[str, MissedName] = {}
    for value, label, requests, last in rows:
        folded, _, asker = value.partition("\n")
        team, _, caller = asker.rpartition("\n")
        name, *suggestion = orjson.loads(label)
        at = datetime.fromtimestamp(last, UTC)
        missed = found.get(folded) or found.setdefault(folded, MissedName(name, at))
        missed.last_asked = max(missed.last_asked, at)
        if not missed.suggestion_id:
            missed.suggestion_id, missed.suggestion = suggestion
        key = keys.get(int(caller)) if caller.isdecimal() else None
        missed.askers[Asker(key.name if key else caller, team, key)] += requests
    return list(found.values())


def erase(key: ApiKey) -> None:
    """Delete the key's misses, or for a connection those of all its person's connections."""
    keys = ApiKey.objects.filter(person=key.person_id) if key.person_id else [key]
    for each, simulated in product(keys, (False, True)):
        bulk.delete(_rollups(simulated=simulated).filter(value__endswith=f"\n{each.pk}"))


def _rollups(*, simulated: bool) -> QuerySet[UsageRollup]:
    # Naming every span lets the database use the rollups' one index.
    spans = ("day", "hour", "minute")
    return UsageRollup.objects.filter(simulated=simulated, span__in=spans, dimension=_MISSED)
