"""Recorded replies of the warning services, and a strategy that damages them."""

import copy
import json
from typing import NamedTuple

from hypothesis import strategies as st

from tests.harness.needs import facts

ALL_CLEAR_WORDS = ("No official warning is out", "No weather alerts are in force")


class Recording(NamedTuple):
    """A reply in which a warning holds for the place, from `now` for at least two hours."""

    service: str
    capture: str
    now: str
    place: str

    @property
    def list_name(self):
        return "warnings" if self.service == "meteoalarm" else "features"

    def document(self):
        return json.loads((facts() / f"captures/{self.capture}.json").read_bytes())

    def quiet(self):
        counts = {"numberMatched": 0, "numberReturned": 0} if self.service == "eccc" else {}
        return self.document() | counts | {self.list_name: []}


TORONTO = Recording("eccc", "eccc/toronto-area-seven", "2026-03-06T02:03Z", "Toronto")
SEATTLE = Recording("nws", "nws/seattle-four", "2026-08-05T21:17Z", "Seattle")
NORWAY = Recording("met_norway", "met-alerts/blowing-snow", "2026-11-14T09:00Z", "61.1,8.5")
ANNABERG = Recording("meteoalarm", "meteoalarm/germany", "2026-04-20T11:00Z", "50.58,13.006")
FRANCE = Recording("meteoalarm", "meteoalarm/france-nuts-polygon-allclear", "2026-10-26T13:00Z", "")
RECORDINGS = [
    *(TORONTO, SEATTLE, NORWAY, ANNABERG, ANNABERG._replace(place="Saxony")),
    *(FRANCE._replace(place=place) for place in ("Calais", "Brest, France", "Brittany, France")),
    Recording("eccc", "eccc/annapolis-heat", "2026-08-05T21:17Z", "44.6487,-65.2007"),
    Recording("nws", "nws/siskiyou-heat-advisory", "2026-08-05T21:17Z", "41.5,-122.5"),
    Recording("meteoalarm", "meteoalarm/croatia-hungary", "2026-10-28T16:00Z", "Zadar"),
]


def is_an_all_clear(answer, text):
    """Whether a tool's structured content, or its text, says so of the first place."""
    about_it = answer.get("results", [answer])[0]
    return (
        about_it.get("status") == "none"
        or about_it.get("warnings") == []
        or any(words in text for words in ALL_CLEAR_WORDS)
    )


def paths_in(value, path=()):
    """The path to everything in a JSON value, except inside long lists that nothing reads."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            if key not in ("geometry", "@context", "municipality", "affectedZones", "links"):
                yield from paths_in(value[key], (*path, key))


def damaged(value, path, how):
    """A copy in which what lies at the path is missing, cut short, or of another type."""
    value = parent = copy.deepcopy(value)
    for key in path[:-1]:
        parent = parent[key]
    old = parent[path[-1]]
    if how == "missing" and isinstance(parent, dict):
        del parent[path[-1]]
    elif how == "cut" and isinstance(old, str):
        parent[path[-1]] = old[: len(old) // 2]
    else:
        parent[path[-1]] = None if how in ("missing", "cut") else how
    return value


DAMAGE = ["missing", "cut", None, "", "?", 7, [], {}, [None], True]


@st.composite
def damaged_reply(draw, recording):
    """A reply's body, with messages that are damaged, repeated, reordered or on a later page."""
    document, messages = recording.document(), []
    for each in document[recording.list_name]:
        for _ in range(draw(st.integers(0, 2))):
            if paths := list(paths_in(each)):
                each = damaged(each, draw(st.sampled_from(paths)), draw(st.sampled_from(DAMAGE)))
        messages += draw(st.integers(1, 2)) * [each]
    document[recording.list_name] = messages = draw(st.permutations(messages))
    fate = draw(st.sampled_from(["sent", "sent", "sent", "paged", "cut short", "no list"]))
    if fate == "paged" and recording.service in ("eccc", "nws"):
        document["features"] = messages[: draw(st.integers(0, len(messages) - 1))]
        more = {"numberMatched": len(messages), "pagination": {"next": "/alerts?cursor=2"}}
        name = "numberMatched" if recording.service == "eccc" else "pagination"
        document[name] = more[name]
    if fate == "no list":
        document[recording.list_name] = draw(st.sampled_from([None, "", {}, 0]))
    body = json.dumps(document).encode()
    return body[: draw(st.integers(0, len(body) - 1))] if fate == "cut short" else body
