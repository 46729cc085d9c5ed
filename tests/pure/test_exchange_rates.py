"""The arithmetic of a conversion. Each rate is in units for one euro."""

from decimal import Decimal

import pytest

from tools.finance.ecb import convert


@pytest.mark.parametrize(
    ("amount", "from_rate", "to_rate", "rate", "converted", "to_the_cent"),
    [
        ("3", "1", "1.1", "1.1", "3.3", "3.30"),  # With floats it would be 3.3000000000000003.
        ("1e9", "0.9", "1.1", "1.2222222", "1222222222.222222", "1222222222.22"),
        # Rounding to eight digits first would give 10000.005, and so the wrong cent.
        ("11000.0054", "1.1", "1", "0.90909091", "10000.004909", "10000.00"),
        ("0.1", "1", "1.25", "1.25", "0.125", "0.13"),
    ],
)
def test_each_figure_is_rounded_once(amount, from_rate, to_rate, rate, converted, to_the_cent):
    found = convert(Decimal(amount), Decimal(from_rate), Decimal(to_rate))
    assert found == (Decimal(rate), Decimal(converted), Decimal(to_the_cent))
