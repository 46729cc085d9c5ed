"""What the manual showed of a release may grow, and never shrink."""

import re
import sys

import pytest

from tests.harness.processes import PROGRAM
from tests.releases import compare, offer
from tests.releases.installs import Install
from tests.releases.pinned import RELEASES

pytestmark = pytest.mark.once

# The one break, which CHANGELOG.md lists: an answer with `detail: summary` has no rows.
NO_ROWS = re.compile(r"results/\w+/(hourly|daily|monthly) is no longer always given")


@pytest.mark.drill
def test_all_that_was_released_is_still_offered():
    today = offer.take(Install(PROGRAM, {}), sys.executable)
    assert RELEASES
    losses = [
        f"{release}: {loss}"
        for release in RELEASES
        for loss in offer.losses(release, today)
        if not NO_ROWS.fullmatch(loss)
    ]
    assert not losses, "\n".join(losses)


DAYS = {"type": "integer", "minimum": 1, "maximum": 16, "default": 3}


def with_days(**changes):
    return {"properties": {"days": DAYS | changes}}


@pytest.mark.parametrize(
    ("today", "is_loss"),
    [
        (with_days(minimum=0, maximum=30, type="number"), False),
        ({"properties": {"days": DAYS, "end": {"type": "string"}}}, False),
        ({"properties": {"days": DAYS, "end": {}}, "required": ["end"]}, True),
        ({"properties": {}}, True),
        (with_days(maximum=15), True),
        (with_days(minimum=2), True),
        (with_days(default=1), True),
        (with_days(enum=[1, 3]), True),
        (with_days(type="string"), True),
    ],
)
def test_arguments_may_widen_and_not_narrow(today, is_loss):
    assert any(compare.narrowed_input(with_days(), today, "tool")) == is_loss


@pytest.mark.parametrize(
    ("today", "is_loss"),
    [
        ({"daily": [{"rain": 1.5, "snow": 0}], "totals": {}}, False),
        ({"daily": [{"rain": 1.4}]}, True),
        ({"daily": [{}]}, True),
        ({"daily": []}, True),
    ],
)
def test_answers_may_gain_fields_and_not_change_them(today, is_loss):
    assert any(compare.changed_values({"daily": [{"rain": 1.5}]}, today)) == is_loss
