"""How many threads' items share a commit."""

from types import SimpleNamespace

import pytest

from weathermcp.storage import threads
from weathermcp.storage.threads import GroupCommit


def batches_when(monkeypatch, *, submitters, arrivals):
    """Commit one item, while that many more arrive in each of the writer's pauses."""
    batches, pauses = [], []
    group = GroupCommit("test-writer", lambda items: batches.append(len(items)) or [])
    group._submitters = submitters

    def pause(seconds):
        if not batches:
            pauses.append(seconds)
            for _ in range(arrivals):
                group._jobs.put(threads._Job([object()]))

    monkeypatch.setattr(
        threads, "time", SimpleNamespace(sleep=pause, monotonic=lambda: sum(pauses))
    )
    assert group.submit([object()], 5)
    return batches[0], len(pauses)


@pytest.mark.parametrize(
    ("submitters", "arrivals", "size", "pauses"),
    [
        pytest.param(1, 1, 1, 0, id="a lone caller never waits"),
        pytest.param(30, 4, 21, 5, id="until two thirds are there"),
        pytest.param(30, 0, 1, 1, id="only while more arrive"),
        pytest.param(300, 1, 11, 10, id="for ten milliseconds at most"),
    ],
)
def test_a_commit_waits_for_more_only_under_load(monkeypatch, submitters, arrivals, size, pauses):
    assert batches_when(monkeypatch, submitters=submitters, arrivals=arrivals) == (size, pauses)
