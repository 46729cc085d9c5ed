"""The errors of the weather tools: a message for each Problem.

No message repeats what the caller wrote.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from tools.weather.domain.location import Location
from tools.weather.domain.problems import Code, Problem
from weathermcp.family import ToolError, Unavailable

MESSAGES: dict[Code, str] = {
    "hours_invalid": (
        "Invalid time_of_day. Give one hour (17), a range (06-11 or 22-06), morning, afternoon, "
        "evening, night or all."
    ),
    "hours_ambiguous": "That time_of_day is ambiguous. Use the 24-hour clock, as in 09-17.",
    "hour_skipped": "That hour does not exist there: the clocks go forward over it.",
    "date_invalid": (
        "Invalid {argument}. Give a date as YYYY-MM-DD, a local time as YYYY-MM-DDTHH:MM, or "
        "today, tomorrow, a weekday, tonight, weekend, next week, next 48 hours or a month."
    ),
    "past_date_invalid": (
        "Invalid {argument}. Give a date as YYYY-MM-DD, a month as YYYY-MM, a local time as "
        "YYYY-MM-DDTHH:MM, or yesterday, a weekday, last week, last month, last 30 days or "
        "last 48 hours."
    ),
    "date_ambiguous": (
        "The {argument} date is ambiguous: day and month could be either way round. "
        "Write it as YYYY-MM-DD."
    ),
    "no_such_day": "Invalid {argument}: the calendar has no such day.",
    "wrong_weekday": "Invalid {argument}: that date is a {day:%A}.",
    "month_invalid": "Invalid month. Give its English name, or its number from 1 to 12.",
    "before_forecast": (
        "That is in the past there (today is {today}). For a coming date, give its year. "
        "Use get_weather_history."
    ),
    "after_forecast": "The forecast ends on {last}. get_forecast gives what is typical later.",
    "before_history": "History begins on {first}. get_climate gives typical values.",
    "after_history": (
        "History by day ends yesterday there (today is {today}). Set interval to hour for today so "
        "far. Use get_forecast for later dates."
    ),
    "past_and_future": (
        "That runs from the past into the future there (today is {today}). Ask for the days before "
        "today, or for those from today on."
    ),
    "not_yet_past": "No hour of that time is over yet there. Use get_weather or get_forecast.",
    "time_by_month": "Months are summed from whole days. Give dates, or set interval to hour.",
    "too_many_days": (
        "History with include, time_of_day or hours covers at most {most} days. Ask for a shorter "
        "range, or leave those out and set interval to month."
    ),
    "too_many_dates": "That is more than fits in one answer. Ask for at most {most} days.",
    "year_out_of_range": "Invalid start. Give a date in the years {first} to {last}.",
    "end_before_start": (
        "Invalid end: it is before start. A date as end is included, and a time is excluded."
    ),
    "no_such_hours": "No hour between start and end is in that time_of_day. Leave one of them out.",
    "place_required": (
        "A city name is required, as no home is known. Ask where the user is, and give city, or "
        "both latitude and longitude."
    ),
    "point_incomplete": "A city name is required: give city, or both latitude and longitude.",
    "group_for_a_place": (
        "That is the name of a group of {count} named places. Give it in the cities of "
        "compare_weather or check_weather_limits, or give one of them: {names}."
    ),
    "default_home_not_found": (
        "A city name is required, as the server's DEFAULT_HOME is not a place that can be found. "
        "Ask where the user is, and give city."
    ),
    "profile_unavailable": (
        "The saved home and named places cannot be read right now. Give a town or coordinates, "
        "or try again in a few minutes."
    ),
    "coordinates_out_of_range": (
        "Write the latitude (-90 to 90) first, then the longitude (-180 to 180)."
    ),
    "country_invalid": "Invalid country. Give its name or its two-letter ISO code.",
    "place_not_found": (
        "Place not found. Check the spelling, and that any region or country is right. "
        "For a landmark or an unlisted postcode, name a town there or give coordinates."
    ),
    "name_not_saved": (
        "Place not found: no place is saved under that name. Ask the user where it is, and give "
        "its town or coordinates. For a town of that name, add its region."
    ),
    "place_search_down": (
        "Place not found among large cities, and the full place search is unavailable right "
        "now. Check the spelling, or give latitude and longitude. {when}"
    ),
}

OUTAGES = ("place_search_down", "profile_unavailable")

MAX_NAMES = 30


@contextmanager
def as_tool_errors() -> Iterator[None]:
    """Turn a Problem into the ToolError that the caller sees. It works as a decorator too."""
    try:
        yield
    except Problem as problem:
        raise tool_error(problem) from None


def tool_error(problem: Problem) -> ToolError:
    text = MESSAGES[problem.code].format(**problem.facts)
    if names := cast(Sequence[str], problem.facts.get("named_places")):
        text += f" Is it one of these named places: {some_of(names)}?"
    if places := cast(Sequence[Location], problem.facts.get("suggestions")):
        text += f" Did you mean: {'; '.join(f'{each.label} ({each.id})' for each in places)}?"
    return (Unavailable if problem.code in OUTAGES else ToolError)(text)


def some_of(names: Sequence[str]) -> str:
    """List saved names for a message, which the caller can then choose from."""
    return "; ".join(names[:MAX_NAMES]) + ("; and more" if len(names) > MAX_NAMES else "")
