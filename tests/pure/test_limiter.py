"""The limiter of concurrent work."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from weathermcp.core.limiter import Limiter


def test_a_slot_is_refused_at_the_limit_and_free_again_after_an_error():
    limiter = Limiter(1)
    with pytest.raises(ZeroDivisionError), limiter.slot() as first, limiter.slot() as second:
        raise ZeroDivisionError
    assert (first, second, limiter.in_use) == (True, False, 0)


def test_one_key_cannot_take_every_slot():
    limiter = Limiter(3, per_key=2)
    assert [limiter.acquire(key) for key in "aaabb"] == [True, True, False, True, False]
    limiter.release("a")
    assert limiter.acquire("b")
    assert (limiter.held_by("a"), limiter.held_by("b")) == (1, 2)


def test_borrowed_slots_do_not_keep_out_a_key_that_is_within_its_limit():
    limiter = Limiter(4, per_key=2)
    assert [limiter.acquire("a", may_borrow=True) for _ in range(5)] == [True] * 4 + [False]
    assert [limiter.acquire(key) for key in "bbc"] == [True, True, False]
    for key in "aa":  # These were the borrowed ones, so the limiter is still full.
        limiter.release(key)
    assert not limiter.acquire("c")
    limiter.release("a")
    assert limiter.acquire("c")


def test_a_wait_ends_at_its_timeout():
    limiter = Limiter(1)
    assert [limiter.acquire(timeout=0.01) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("per_key", [None, 1])
def test_every_waiter_gets_its_slot_and_the_limit_holds(per_key):
    limiter = Limiter(2, per_key=per_key)

    def use(key):
        with limiter.slot(key, timeout=30) as has_slot:
            time.sleep(0.001)
            return has_slot and limiter.in_use <= 2 and limiter.held_by(key) <= (per_key or 2)

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(use, "abc" * 20)) == [True] * 60
