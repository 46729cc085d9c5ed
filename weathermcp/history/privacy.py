"""Applies HISTORY_DETAIL to an entry, before it reaches the database, the spool or the log.

`coarse` rounds coordinates to 0.1° and an address to its network. `none` drops the arguments,
answer, places, missed names and address. The same goes for a caller's details in the audit trail.
"""

import ipaddress
import re
import zlib
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import unquote

import orjson
from django.conf import settings
from django.db.models import Model

from weathermcp.audit import trail
from weathermcp.history.entries import MAX_ARGUMENTS, Entry, storable
from weathermcp.history.models import Detail, Outcome
from weathermcp.keys.models import Owner
from weathermcp.protocol.tools import TOOLS

# The error message of these outcomes can quote the caller's place.
OUTCOMES_THAT_NAME_PLACES = (Outcome.TOOL_ERROR, Outcome.PROTOCOL_ERROR)


def apply(entry: Entry) -> None:
    entry.detail = settings.HISTORY_DETAIL
    if entry.detail == Detail.COARSE:
        arguments = _round_in_arguments(entry.arguments, _numeric_arguments(entry.tool))
        # Rounding decodes percent escapes such as %00, so the text must be cleaned again.
        entry.arguments = storable(arguments, MAX_ARGUMENTS)
        entry.answer = (
            _round_in_summary(entry.answer) if entry.provider else _round_in_prose(entry.answer)
        )
        entry.error, entry.rivals = _round_in_prose(entry.error), _round_in_prose(entry.rivals)
        entry.set_places(dict(_coarse_place(*place) for place in entry.places.items()))
        entry.missed = {
            _rounded(_round_in_prose(name)): _coarse_place(*suggestion)
            for name, suggestion in entry.missed.items()
        }
        entry.address = _network(entry.address)
    elif entry.detail == Detail.NONE:
        entry.arguments = entry.answer = entry.rivals = entry.address = ""
        if entry.outcome in OUTCOMES_THAT_NAME_PLACES:
            entry.error = ""
        entry.set_places({})
        entry.missed = {}


def audit_private(owner: Owner, verb: str, changes: Mapping[str, tuple[str, str]]) -> None:
    """Record a change of an owner's own details, with the old and the new text of each field.

    The texts are kept as a record would keep them, and go when the owner is erased or deleted.
    """
    if settings.HISTORY_DETAIL == Detail.NONE:
        changes = trail.without_values(changes)
    elif settings.HISTORY_DETAIL == Detail.COARSE:
        changes = {
            field: (_round_in_prose(old), _round_in_prose(new))
            for field, (old, new) in changes.items()
        }
    trail.note(audited_as(owner), verb, changes, is_private=True)


def audited_as(owner: Owner) -> Model:
    """The target of an owner's audit entries, so that a key's or a user's page lists them."""
    return owner.key or owner.person or owner


def _coarse_place(place_id: str, label: str) -> tuple[str, str]:
    coarse_id, coarse_label = _round_in_prose(place_id), _round_in_prose(label)
    if coarse_id != place_id and coarse_label == label:
        # A landmark's id is its coordinates, so after rounding its neighbours would share it.
        coarse_id += f"#{zlib.crc32(label.encode()):08x}"
    return coarse_id, coarse_label


def _numeric_arguments(tool: str) -> list[str]:
    declared = TOOLS[tool].listing["inputSchema"]["properties"] if tool in TOOLS else {}
    return [name for name in declared if declared[name].get("type") == "number"]


def _network(address: str) -> str:
    """Return the address's /24 network, or /48 for IPv6."""
    try:
        host = ipaddress.ip_address(address.partition("%")[0])
    except ValueError:  # A request over stdio has no address.
        return ""
    host = getattr(host, "ipv4_mapped", None) or host
    return str(ipaddress.ip_network((host, 24 if host.version == 4 else 48), strict=False))


# Rounding the coordinates in a text to 0.1°

_NUMBER = r"(?<![0-9.])[0-9]{1,3}(?:\.[0-9]+)?"
_BETWEEN = r" ?[°º]? ?(?:[NS][,;/ ]*|[,;/ ]+)[EW]? ?[-+\N{MINUS SIGN}]?"
# "51.5074,-0.1278" or "33.92° S, 18.42° E". In "Site 4, 51.5074,-0.1278" a third number joins it.
_POINT = re.compile(f"{_NUMBER}(?:{_BETWEEN}{_NUMBER})+", re.IGNORECASE)
_LABEL = re.compile(f"{_NUMBER},-?{_NUMBER}")
# Decimal commas, as in "51,5074 -0,1278". It takes two, since "51,50" is a point in whole degrees.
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


def _round_in_prose(text: str) -> str:
    """Round whatever looks like a pair of coordinates, and leave other numbers alone."""
    text = _WITH_MINUTES.sub(lambda at: f"{int(at[1]) + int(at[2]) / 60:.1f}°", text)
    text = _WITH_COMMAS.sub(r"\1.\2\3.\4", text)
    return _POINT.sub(lambda point: _rounded(point[0]), text)


def _round_in_summary(text: str) -> str:
    """Round only pairs like "51.51,-0.13", the one form in which a summary gives a point.

    `_round_in_prose` would also round figures such as "7; 1.35".
    """
    return _LABEL.sub(lambda point: _rounded(point[0]), text)


def _round_in_arguments(text: str, numeric: Collection[str]) -> str:
    """Round every decimal in the JSON, except in `numeric` arguments that are not coordinates.

    A caller can send a point in any argument, and it is recorded even if the tool refuses it.
    """
    try:
        sent = orjson.loads(text)
    except orjson.JSONDecodeError:  # The arguments were truncated, or are empty.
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
        return _rounded(_round_in_prose(unquote(text)))  # A resource's URI is percent-encoded.
    return round(value, 1) if isinstance(value, float) else value


def _rounded(text: str) -> str:
    return _FRACTION.sub(lambda number: f"{float(number[0]):.1f}", text)
