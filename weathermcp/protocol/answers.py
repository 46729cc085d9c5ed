import orjson
from django.utils.functional import cached_property
from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json

from weathermcp.protocol.calls import Call
from weathermcp.protocol.jsonrpc import Json


class Answer(BaseModel):
    """Base of a tool's output. A field that is None is left out.

    An answer is frozen and encoded only once, so a tool can keep one and return it again cheaply.
    """

    # Django's cached_property, because in Python 3.11 the standard one makes all threads queue.
    model_config = ConfigDict(frozen=True, ignored_types=(cached_property,))

    def as_json(self) -> str:
        """The `structuredContent`."""
        return self.model_dump_json(exclude_none=True)

    def as_text(self) -> str:
        """The text block. Some clients show only this, so it must be complete."""
        return self.as_json()

    def as_meta(self) -> Json:
        """The result's `_meta`, which a card gets and a model does not. Give each key a prefix."""
        return {}

    def add_to_record(self, call: Call) -> None:
        """The history keeps an answer's `summary` if it has one, and else its text."""
        summary = getattr(self, "summary", None)
        call.answer = summary if isinstance(summary, str) else self.as_text()

    @cached_property
    def _structured(self) -> bytes:
        return self.as_json().encode()

    @cached_property
    def _meta(self) -> dict[str, bytes]:
        return {key: to_json(value) for key, value in self.as_meta().items()}

    @cached_property
    def _result(self) -> Json:
        result: Json = {
            # Not orjson's own bytes, which keep several times the memory that they fill.
            "content": orjson.Fragment(to_json([{"type": "text", "text": self.as_text()}])),
            "structuredContent": orjson.Fragment(self._structured),
            "isError": False,
        }
        if self._meta:
            result["_meta"] = {key: orjson.Fragment(value) for key, value in self._meta.items()}
        return result


def text_of(blocks: list[Json]) -> str:
    """MCP content blocks as the history keeps them: an image, say, by its type alone."""
    return "\n\n".join(str(block.get("text", f"[{block.get('type')}]")) for block in blocks)


def structured_bytes(answer: Answer) -> int:
    return len(answer._structured)


def meta_bytes(answer: Answer) -> int:
    return sum(map(len, answer._meta.values()))
