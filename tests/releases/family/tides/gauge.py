from weathermcp.family import ToolError, Unavailable
from weathermcp.family.simulation import Incoming, Response
from weathermcp.family.upstream import (
    Quota,
    Reply,
    Request,
    Service,
    UpstreamError,
    call_service,
    declare,
    ensure_success,
)

SERVICE = declare(
    Service(
        name="tide_gauge",
        title="Tide gauge",
        url_setting="TIDES_URL",
        simulator="tides.gauge.simulate",
        probe=lambda: height_at("Dover"),
        quota=lambda: Quota("tide_gauge", "Tide gauge", {"day": 1000}),
    )
)


def height_at(harbour: str) -> float:
    request = Request("/height", params={"harbour": harbour})
    try:
        return call_service(SERVICE, request, _read)
    except UpstreamError as error:
        raise Unavailable(f"The gauge failed: {error}.") from None


def _read(reply: Reply) -> float:
    if reply.status == 404:
        raise ToolError("No such harbour.")
    ensure_success(reply)
    return reply.json()["metres"]


def simulate(call: Incoming) -> Response:
    replies = {"Dover": Response({"metres": 4.2}), "Private": Response({}, status=403)}
    return replies.get(call.query["harbour"], Response({}, status=404))
