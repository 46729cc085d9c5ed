"""Every problem that the weather domain can raise has a message for the caller."""

from typing import get_args

from tools.weather.answers import errors
from tools.weather.domain.problems import Code


def test_every_problem_has_a_message():
    assert set(errors.MESSAGES) == set(get_args(Code))
