"""The reasons why a question cannot be answered. The `answers` package words each code."""

from typing import Literal

Code = Literal[
    "hours_invalid",
    "hours_ambiguous",
    "hour_skipped",
    "date_invalid",
    "past_date_invalid",
    "date_ambiguous",
    "no_such_day",
    "wrong_weekday",
    "month_invalid",
    "before_forecast",
    "after_forecast",
    "before_history",
    "after_history",
    "past_and_future",
    "not_yet_past",
    "time_by_month",
    "too_many_days",
    "too_many_dates",
    "year_out_of_range",
    "end_before_start",
    "no_such_hours",
    "place_required",
    "point_incomplete",
    "group_for_a_place",
    "default_home_not_found",
    "profile_unavailable",
    "coordinates_out_of_range",
    "country_invalid",
    "place_not_found",
    "name_not_saved",
    "place_search_down",
]


class Problem(Exception):
    """A question that cannot be answered: a code, and the facts that its wording needs."""

    def __init__(self, code: Code, **facts: object) -> None:
        super().__init__(code)
        self.code = code
        self.facts = facts
