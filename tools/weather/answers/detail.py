"""How much an answer holds: the levels of `detail`, and the limits on rows that go with them.

The limits keep an answer small enough for a model to read.
"""

from typing import Literal, NamedTuple, TypeVar

from pydantic_core import to_json

from weathermcp.family import Answer, ToolError
from weathermcp.protocol.schemas import structured_bytes

A = TypeVar("A", bound=Answer)
DetailName = Literal["summary", "normal", "full"]

BYTES_A_ROW = 300  # Of structured content, without included variables.
SUMMARY_BYTES = 1500  # What an answer for one place keeps to, if it has no rows.

FEWER_HOURS = (
    "Ask for fewer days or a shorter time_of_day, or leave time_of_day out for daily rows."
)
FEWER_EXTRAS = "Ask for a shorter time, or for less in include."


class Detail(NamedTuple):
    name: DetailName
    max_rows: int
    hours_in_get_weather: int

    @property
    def has_rows(self) -> bool:
        """Whether an answer has hourly, daily or monthly rows."""
        return self.max_rows > 0

    def fits(self, row_count: int) -> bool:
        return row_count <= self.max_rows

    def holds(self, rows: object) -> bool:
        """Whether those rows are within the size that an answer may have."""
        return len(to_json(rows)) <= self.max_rows * BYTES_A_ROW

    def is_small_enough(self, answer: Answer) -> bool:
        """Whether an answer keeps to the size of a summary, if it has to."""
        return self.has_rows or structured_bytes(answer) <= SUMMARY_BYTES

    def check_rows(self, row_count: int, advice: str) -> None:
        """Refuse a question that needs too many rows. An answer without rows has no limit."""
        if self.has_rows and not self.fits(row_count):
            raise self._too_long(advice)

    def check_size(self, answer: A, *, not_counting: object = None) -> A:
        """Return the answer, or refuse it if it is too large even without `not_counting`."""
        excess = structured_bytes(answer) - self.max_rows * BYTES_A_ROW
        if self.has_rows and excess > 0 and excess > len(to_json(not_counting or "")):
            raise self._too_long(FEWER_EXTRAS)
        return answer

    def _too_long(self, advice: str) -> ToolError:
        more = f", or to full for up to {FULL.max_rows} rows" if self is NORMAL else ""
        return ToolError(
            f"That is more than fits in one answer (about {self.max_rows} rows). {advice} "
            f"Or set detail to summary for the totals alone{more}."
        )


SUMMARY = Detail("summary", max_rows=0, hours_in_get_weather=0)
NORMAL = Detail("normal", max_rows=100, hours_in_get_weather=6)
FULL = Detail("full", max_rows=400, hours_in_get_weather=24)
DETAILS: dict[str, Detail] = {each.name: each for each in (SUMMARY, NORMAL, FULL)}
