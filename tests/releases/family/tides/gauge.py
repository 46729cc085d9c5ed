from weathermcp.protocol import ToolError, Unavailable
from weathermcp.runtime.simulator import Call, Response
from weathermcp.upstream import client
from weathermcp.upstream.errors import UpstreamError
from weathermcp.upstream.services import Quota, Service, declare
from weathermcp.upstream.transport import Reply, Request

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
        return client.call(SERVICE, request, _read, seconds=5, weight=2)
    except UpstreamError as error:
        raise Unavailable(f"The gauge failed: {error}.") from None


def _read(reply: Reply) -> float:
    if reply.status == 404:
        raise ToolError("No such harbour.")
    client.ensure_success(reply)
    return reply.json()["metres"]


def simulate(call: Call) -> Response:
    replies = {"Dover": Response({"metres": 4.2}), "Private": Response({}, status=403)}
    return replies.get(call.query["harbour"], Response({}, status=404))
