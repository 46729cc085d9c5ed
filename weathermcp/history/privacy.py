"""HISTORY_DETAIL: takes out of an entry what is not to be kept, before it goes anywhere."""

import ipaddress
import zlib

from django.conf import settings

from weathermcp.history.coarsening import in_arguments, in_prose, in_summary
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
