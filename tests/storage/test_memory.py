"""The memory tiers. A second tier of the same name stands in for another process's."""

import pytest

from weathermcp.storage import memory


@pytest.fixture(autouse=True)
def own_tiers(monkeypatch):
    monkeypatch.setattr(memory, "_tiers", [])
    monkeypatch.setattr(memory, "SYNC_SECONDS", 0)


def tier(name):
    return memory.MemoryTier(name, megabytes=0.1, size_of=len)


def test_a_tier_is_bounded_in_bytes_and_drops_what_was_used_longest_ago():
    held = tier("sizes")
    for name in "abc":
        held.put(name, bytes(30_000))
    held.get("a")
    held.put("d", bytes(30_000))
    held.put("too large", bytes(100_000))
    assert [name for name in (*"abcd", "too large") if held.get(name)] == ["a", "c", "d"]


def test_a_replaced_value_gives_its_room_back():
    held = tier("sizes")
    held.put("a", bytes(30_000))
    for _ in range(5):
        held.put("b", bytes(60_000))
    assert held.get("a")
    assert held.megabytes_used == pytest.approx(0.09, abs=0.001)


def test_a_tier_can_give_way_to_another():
    first = tier("first")
    spare = memory.MemoryTier("spare", megabytes=lambda: 0.1 - first.megabytes_used, size_of=len)
    for name in "ab":
        spare.put(name, bytes(30_000))
    first.put("a", bytes(60_000))
    spare.put("c", bytes(30_000))
    assert [name for name in "abc" if spare.get(name)] == ["c"]


def test_an_invalidation_empties_only_its_own_tier_in_other_processes():
    elsewhere = tier("keys")
    memory._tiers.clear()
    keys, forecasts = tier("keys"), tier("forecasts")
    memory.sync()
    keys.put(1, b"key")
    forecasts.put(1, b"forecast")
    elsewhere.invalidate()
    memory.sync()
    assert (keys.get(1), forecasts.get(1)) == (None, b"forecast")


def test_what_was_read_before_an_invalidation_is_not_remembered():
    keys = tier("keys")
    assert keys.load(1, lambda: keys.invalidate() or b"revoked meanwhile")
    assert keys.get(1) is None
