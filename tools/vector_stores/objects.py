"""OpenAI's objects, which are the tools' answers."""

from typing import Any

from pydantic import ConfigDict

from weathermcp.family import Answer, Call


class OpenAIObject(Answer):
    """Passed on whole, nulls included. Only the fields that are never null are declared."""

    model_config = ConfigDict(extra="allow")

    object: str
    _poll_after: float | None = None  # Seconds, if the reply said when to look again.

    def as_json(self) -> str:
        return self.model_dump_json()

    def undeclared(self, name: str) -> Any:
        """One of the fields that are only passed on, or None."""
        return (self.model_extra or {}).get(name)


class Store(OpenAIObject):
    id: str


class Page(OpenAIObject):
    data: list[Store]
    has_more: bool


class Deletion(Store):
    deleted: bool


class UploadedFile(OpenAIObject):
    id: str
    filename: str


class StoreFile(OpenAIObject):
    id: str
    status: str


class FilePage(OpenAIObject):
    data: list[StoreFile]
    has_more: bool


class Passage(Answer):
    model_config = ConfigDict(extra="allow")

    file_id: str
    filename: str
    score: float
    content: list[dict[str, Any]]


class SearchResults(OpenAIObject):
    data: list[Passage]

    def add_to_record(self, call: Call) -> None:
        """A document's words stay out of the history."""
        names = ", ".join(dict.fromkeys(passage.filename for passage in self.data))
        call.answer = f"Passages found: {len(self.data)}" + (f", in {names}." if names else ".")
