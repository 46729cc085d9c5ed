"""HISTORY_DETAIL: takes out of an entry what is not to be kept, before it goes anywhere."""

import ipaddress

from django.conf import settings

from weathermcp.history.coarsening import in_arguments, in_prose
from weathermcp.history.entries import Entry
from weathermcp.history.models import Detail, Outcome
from weathermcp.protocol.tools import TOOLS


def apply(entry: Entry) -> None:
    entry.detail = settings.HISTORY_DETAIL
    if entry.detail == Detail.COARSE:
        entry.arguments = in_arguments(entry.arguments, _numeric_arguments(entry.tool))
        entry.answer, entry.error = in_prose(entry.answer), in_prose(entry.error)
        entry.rivals = in_prose(entry.rivals)
        entry.set_places({in_prose(id): in_prose(label) for id, label in entry.places.items()})
        entry.address = _network(entry.address)
    elif entry.detail == Detail.NONE:
        entry.arguments = entry.answer = entry.rivals = entry.address = ""
        entry.error = without_places(entry.error, entry.outcome)
        entry.set_places({})


def without_places(error: str, outcome: str) -> str:
    """A tool's error gives the cause first. What follows can name places that it suggests."""
    if outcome not in (Outcome.TOOL_ERROR, Outcome.PROTOCOL_ERROR):
        return error
    cause, stop, _ = error.partition(". ")
    return cause + stop.strip()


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
