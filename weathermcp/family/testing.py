"""Tries a family's tools against its simulators, inside a Django test.

with Trial() as trial:
    assert trial.answer("get_tide", harbour="Dover")["metres"] == 4.2
"""

from contextlib import ExitStack
from datetime import timedelta
from typing import Any, Self

import orjson
from django.db.models import F
from django.test import override_settings

from weathermcp import simulation
from weathermcp.core.deadline import WORK_SECONDS, Deadline
from weathermcp.datasets.models import StoredData
from weathermcp.protocol.calls import Call, Caller
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS
from weathermcp.storage import memory
from weathermcp.upstream import service_status

__all__ = ["Trial"]


class Trial:
    """Demo mode for the length of a `with` block. It needs the test's database.

    `trial.simulator["tides"]` is that service's stand-in. It has the `calls` that it got. Set its
    `fault` to "error", "html" or "drop", or its `script` to a list of the next responses.
    """

    def __enter__(self) -> Self:
        self._held = ExitStack()
        self.simulator = self._held.enter_context(simulation.running())
        self._held.enter_context(override_settings(SIMULATOR_URL=self.simulator.url))
        _reset()
        return self

    def __exit__(self, *error: object) -> None:
        self._held.close()
        _reset()

    def answer(self, tool: str, /, **arguments: Any) -> Any:
        """The structured result, or a tool's content blocks. A refusal is raised as ToolError."""
        with Deadline.after(WORK_SECONDS):
            result = TOOLS[tool].run(arguments, Call(Caller("trial", frozenset(SCOPES))))
        return orjson.loads(orjson.dumps(result.get("structuredContent", result["content"])))

    def age_the_cache(self, seconds: float) -> None:
        """Make all cached data that much older."""
        older = F("fetched_at") - timedelta(seconds=seconds)
        StoredData.objects.in_this_mode().update(fetched_at=older)
        memory.clear_all()


def _reset() -> None:
    memory.clear_all()
    service_status.close_breakers()
