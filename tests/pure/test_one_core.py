import pytest

from weathermcp.runtime.one_core import best_core


@pytest.mark.parametrize(
    ("busy", "own", "expected"),
    [
        ({0: 100, 1: 40}, 95, 0),  # Our own work is no reason to move.
        ({0: 100, 1: 5}, 50, 1),  # Another program shares our core.
        ({0: 100, 1: 100}, 50, 0),
        ({0: 30, 1: 10}, 0, 0),
        ({0: 90, 1: 60, 5: 0}, 10, 5),
    ],
)
def test_a_process_moves_only_to_a_core_that_is_clearly_freer(busy, own, expected):
    assert best_core(0, busy, own) == expected
