"""HISTORY_DETAIL: takes out of an entry what is not to be kept, before it goes anywhere."""

import ipaddress
import re
import zlib
from collections.abc import Collection
from typing import Any
from urllib.parse import unquote

import orjson
from django.conf import settings

from weathermcp.history.entries import MAX_ARGUMENTS, Entry, storable
from weathermcp.history.models import Detail, Outcome
from weathermcp.protocol.tools import TOOLS

# Their errors are a tool's own words, in which any sentence can name a place.
OUTCOMES_THAT_NAME_PLACES = (Outcome.TOOL_ERROR, Outcome.PROTOCOL_ERROR)


def apply(entry: Entry) -> None:
    entry.detail = settings.HISTORY_DETAIL
    if entry.detail == Detail.COARSE:
        arguments = in_arguments(entry.arguments, _numeric_arguments(entry.tool))
        entry.arguments = storable(arguments, MAX_ARGUMENTS)  # Again, as %00 has been decoded.
        entry.answer = in_summary(entry.answer) if entry.provider else in_prose(entry.answer)
        entry.error, entry.rivals = in_prose(entry.error), in_prose(entry.rivals)
        entry.set_places(dict(_coarse_place(*place) for place in entry.places.items()))
        entry.address = _network(entry.address)
    elif entry.detail == Detail.NONE:
        entry.arguments = entry.answer = entry.rivals = entry.address = ""
        if entry.outcome in OUTCOMES_THAT_NAME_PLACES:
            entry.error = ""
        entry.set_places({})


def _coarse_place(place_id: str, label: str) -> tuple[str, str]:
    coarse_id, coarse_label = in_prose(place_id), in_prose(label)
    if coarse_id != place_id and coarse_label == label:
        # A landmark's id is its point. Rounded, it would also be that of its neighbours.
        coarse_id += f"#{zlib.crc32(label.encode()):08x}"
    return coarse_id, coarse_label


def _numeric_arguments(tool: str) -> list[str]:
    declared = TOOLS[tool].listing["inputSchema"]["properties"] if tool in TOOLS else {}
    return [name for name in declared if declared[name].get("type") == "number"]


def _network(address: str) -> str:
    try:
        host = ipaddress.ip_address(address.partition("%")[0])
    except ValueError:  # Over stdio there is none.
        return ""
    host = getattr(host, "ipv4_mapped", None) or host
    return str(ipaddress.ip_network((host, 24 if host.version == 4 else 48), strict=False))


# Rounding the coordinates in a text to 0.1°

_NUMBER = r"(?<![0-9.])[0-9]{1,3}(?:\.[0-9]+)?"
_BETWEEN = r" ?[°º]? ?(?:[NS][,;/ ]*|[,;/ ]+)[EW]? ?[-+\N{MINUS SIGN}]?"
# "51.5074,-0.1278" or "33.92° S, 18.42° E".
_POINT = re.compile(f"{_NUMBER}{_BETWEEN}{_NUMBER}", re.IGNORECASE)
_LABEL = re.compile(f"{_NUMBER},-?{_NUMBER}")
# "51,5074 -0,1278". One such number alone is a point in whole degrees.
_WITH_COMMAS = re.compile(
    rf"(?<![0-9.])([0-9]{{1,3}}),([0-9]{{2,}})(?!,[0-9])({_BETWEEN}[0-9]{{1,3}}),([0-9]{{2,}})"
)
# 51°30'26" with any kind of mark, or "51 30 26 N" with none.
_WITH_MINUTES = re.compile(
    r"(?<![0-9.])([0-9]{1,3})(?: ?[°º] ?| (?=[0-9. ]{1,12}[NSEW]\b))([0-9]{1,2})(?:\.[0-9]+)?"
    r"(?: ?['\u2019\u2032\u00b4](?: ?[0-9.]+)?| [0-9.]+(?= ?[NSEW])|(?= ?[NSEW]))"
)
# A number with two decimals or more, unless it is the seconds of a time.
_FRACTION = re.compile(r"(?<![0-9.])(?<![0-9]{2}:)[0-9]{1,3}\.[0-9]{2,}")
_NAME_OF_DEGREES = re.compile("lat|lon|lng", re.IGNORECASE)


def in_prose(text: str) -> str:
    text = _WITH_MINUTES.sub(lambda at: f"{int(at[1]) + int(at[2]) / 60:.1f}°", text)
    text = _WITH_COMMAS.sub(r"\1.\2\3.\4", text)
    return _POINT.sub(lambda point: _rounded(point[0]), text)


def in_summary(text: str) -> str:
    """Summaries write a point only as "51.51,-0.13". `in_prose` would also round "7; 1.35"."""
    return _LABEL.sub(lambda point: _rounded(point[0]), text)


def in_arguments(text: str, numeric: Collection[str]) -> str:
    """A point can be sent in any way, and is recorded even if the tool refuses it.

    So every fraction is rounded, except in `numeric` arguments that are not degrees.
    """
    try:
        sent = orjson.loads(text)
    except orjson.JSONDecodeError:  # They were cut short, or there are none.
        return str(_coarse(text))
    exact = {name for name in numeric if not _NAME_OF_DEGREES.match(name)}
    return orjson.dumps(_coarse(sent, exact)).decode()


def _coarse(value: Any, exact: Collection[str] = (), name: str = "") -> Any:
    if isinstance(value, dict):
        return {
            _coarse(key): each if key in exact else _coarse(each, name=key)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [_coarse(each) for each in value]
    if isinstance(value, str):
        text = value.replace(",", ".") if _NAME_OF_DEGREES.match(name) else value
        return _rounded(in_prose(unquote(text)))  # It is quoted in a resource's URI.
    return round(value, 1) if isinstance(value, float) else value


def _rounded(text: str) -> str:
    return _FRACTION.sub(lambda number: f"{float(number[0]):.1f}", text)
