"""What a service's simulator needs, and what keeps a demo's rows apart from real ones."""

from weathermcp.core.limiter import Limiter
from weathermcp.datasets.cached import SIMULATED
from weathermcp.simulation import Incoming, Response
from weathermcp.storage.models import DemoFlagged, is_demo

__all__ = ["SIMULATED", "DemoFlagged", "Incoming", "Limiter", "Response", "is_demo"]
