"""The names that simulators written for version 1.0 import. They live in `simulation.host`."""

from weathermcp.simulation.host import Incoming as Call
from weathermcp.simulation.host import Response

__all__ = ["Call", "Response"]
