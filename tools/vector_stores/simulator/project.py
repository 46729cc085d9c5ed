"""What the simulated OpenAI project holds."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from tools.vector_stores.simulator.replies import Json

STATES = ("in_progress", "completed", "failed", "cancelled")


class SimulatedFile(NamedTuple):
    described: Json
    contents: bytes


class Chunk(NamedTuple):
    text: str
    words: frozenset[str]


@dataclass
class Attachment:
    fields: Json
    filename: str
    chunks: list[Chunk]
    problem: Json | None
    indexed_at: float  # By `time.monotonic`.

    @property
    def status(self) -> str:
        if time.monotonic() < self.indexed_at:
            return "in_progress"
        return "failed" if self.problem else "completed"

    @property
    def usage_bytes(self) -> int:
        return sum(len(chunk.text) for chunk in self.chunks) if self.status == "completed" else 0

    @property
    def described(self) -> Json:
        status = self.status
        problem = self.problem if status == "failed" else None
        return self.fields | {
            "status": status,
            "usage_bytes": self.usage_bytes,
            "last_error": problem,
        }


@dataclass
class SimulatedStore:
    fields: Json
    attached: dict[str, Attachment] = field(default_factory=dict)

    @property
    def described(self) -> Json:
        counts = Counter(file.status for file in self.attached.values())
        expiry, last_active_at = self.fields["expires_after"], self.fields["last_active_at"]
        return self.fields | {
            "status": "in_progress" if counts["in_progress"] else "completed",
            "usage_bytes": sum(file.usage_bytes for file in self.attached.values()),
            "file_counts": {state: counts[state] for state in STATES} | {"total": counts.total()},
            "expires_at": last_active_at + 86_400 * expiry["days"] if expiry else None,
        }


@dataclass
class Project:
    stores: dict[str, SimulatedStore] = field(default_factory=dict)
    files: dict[str, SimulatedFile] = field(default_factory=dict)
    indexing_seconds: float = 0.2
