"""Small pieces of English that every answer uses: lists, counts, dates, times and tables."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import cache, lru_cache
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from tools.weather.domain import clock
from tools.weather.domain.asked_time import AskedTime, Caveat
from tools.weather.domain.clock import HOUR, Hours, Interval
from tools.weather.domain.conditions import Prevailing

Row = Mapping[str, Any]

# Open-Meteo has used the code for light hail for any strong storm.
_CONDITIONS = {"thunderstorm_with_light_hail": "Strong thunderstorm that may bring hail"}

_CAVEATS: dict[Caveat, str] = {
    "already_passed": "That time has already passed there.",
    "coming_night": "That is the coming night, not the rest of this one.",
    "days_unused": "days was not used, as start or end sets the length.",
    "forecast_begins": "Only the first days have a forecast so far, which get_forecast gives.",
    "hours_unused": "The hours were not used, as this is for whole days.",
    "not_over": "The rest of that time is still to come.",
    "opening_midnight": "That is the midnight which begins the date.",
    "week_ends_today": "The week ends today there.",
    "part_of_day_unused": "The part of the day in start was not used, as time_of_day differs.",
    "today_left_out": "Today is not counted.",
}


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


@lru_cache(256)
def weekday(when: date) -> str:
    return f"{when:%A}"


@lru_cache(256)
def day(when: date, *, with_year: bool = False) -> str:
    return f"{when:%A} {when.day} {when:%B}" + (f" {when.year}" if with_year else "")


def days(first: date, last: date, *, with_year: bool = False) -> str:
    ends = dict.fromkeys((first, last))
    return " to ".join(day(each, with_year=with_year) for each in ends)


def dates(first: date, last: date) -> str:
    """Dates without weekdays: "April 2027", "3 to 10 April 2027" or "28 March to 3 April 2027"."""
    end = f"{last.day} {last:%B} {last.year}"
    if first == last:
        return end
    if first.year != last.year:
        return f"{dates(first, first)} to {end}"
    if first.month != last.month:
        return f"{first.day} {first:%B} to {end}"
    is_whole = first.day == 1 and (last + timedelta(days=1)).day == 1
    return f"{last:%B} {last.year}" if is_whole else f"{first.day} to {end}"


def listed(items: Sequence[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def as_sentence(phrases: Iterable[str]) -> str:
    text = "; ".join(filter(None, phrases))
    return text and f"{text[0].upper()}{text[1:]}."


def as_sentences(phrases: Iterable[str]) -> str:
    return " ".join([f"{each[0].upper()}{each[1:]}." for each in phrases if each])


def runs_of_days(days: Sequence[date]) -> list[tuple[date, ...]]:
    """Each day by itself, except that three or more in a row become their first and their last."""
    runs: list[tuple[date, ...]] = []
    for _, numbered in groupby(enumerate(days), lambda each: each[1].toordinal() - each[0]):
        run = [day for _, day in numbered]
        runs += [(run[0], run[-1])] if len(run) > 2 else [(day,) for day in run]
    return runs


@cache
def condition(code: str | None) -> str | None:
    return code and _CONDITIONS.get(code, code.replace("_", " ").capitalize())


def prevailing(found: Prevailing | None) -> str | None:
    if found is None or found.brief is None:
        return found and condition(found.main)
    length = "an hour" if found.brief_seconds == HOUR else f"{found.brief_seconds / HOUR:g} hours"
    return f"{condition(found.main)}, with {str(condition(found.brief)).lower()} for {length}"


def duration(seconds: float) -> str:
    for unit, length, least in (("hour", 3600, 7200), ("minute", 60, 60)):
        if seconds >= least:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")


def counted(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def filled_in(templates: Mapping[str, object]) -> str:
    """List each template with its value put in, leaving out those that have none."""
    return ", ".join([each.format(value) for each, value in templates.items() if value is not None])


def table(rows: Sequence[Row], headings: Mapping[str, str], **columns: Sequence[str | None]) -> str:
    """A Markdown table of the fields that `headings` names, without the empty columns.

    A keyword argument gives the text of the column with that name, in place of the rows' values.
    """
    shown = []
    for name, heading in headings.items():
        if name in columns:
            if any(columns[name]):
                shown.append([heading, "-", *[cell or "" for cell in columns[name]]])
            continue
        values = [row.get(name) for row in rows]
        if any(values) or values.count(None) < len(values):
            shown.append([heading, "-", *map(_cell, values)])
    text = "\n".join(map("|".join, lines := list(zip(*shown, strict=True))))
    if text.count("|") > len(lines) * (len(shown) - 1):  # A name has one, and would shift its row.
        return "\n".join("|".join(cell.replace("|", "\\|") for cell in line) for line in lines)
    return text


def asked_time(asked: AskedTime, *, with_year: bool = False) -> str:
    """Spell out an asked time, as "Saturday 26 December to Sunday 27 December, 06:00-12:00"."""
    if len(asked.days) == 1 or asked.hours is None or asked.hours == clock.ALL_DAY:
        return interval(asked.span, asked.zone, with_year=with_year)
    hours = _each_day(asked.hours, asked.days[0], asked.zone)
    text = f"{days(asked.days[0], asked.days[-1], with_year=with_year)}, {hours}"
    if asked.is_clipped(0):
        text += f", from {time(asked.span.start, asked.zone)} on the first day"
    if asked.is_clipped(-1):
        text += f", until {time(asked.span.end, asked.zone)} on the last"
    return text


@lru_cache(1024)  # Places in one time zone ask about the same intervals.
def interval(span: Interval, zone: ZoneInfo, *, with_year: bool = False) -> str:
    first, last = (clock.local(at, zone).date() for at in (span.start, span.end - 1))
    opens_day = span.start == clock.whole_day(first, zone).start
    closes_day = span.end == clock.whole_day(last, zone).end
    if opens_day and closes_day:
        return days(first, last, with_year=with_year)
    start, end = time(span.start, zone), "24:00" if closes_day else time(span.end, zone)
    first_day, last_day = (day(each, with_year=with_year) for each in (first, last))
    if first == last:
        return f"{first_day}, {start}-{end}"
    opening = first_day if opens_day else f"{first_day} {start}"
    return f"{opening} to {last_day}" + ("" if closes_day else f" {end}")


def time(instant: float, zone: ZoneInfo) -> str:
    return clock.iso(instant, zone)[11:16]


def time_in(timestamp: str | None) -> str | None:
    """The hours and minutes of a row's ISO timestamp."""
    return timestamp and timestamp[11:16]


def moment(instant: float, zone: ZoneInfo) -> str:
    when = clock.local(instant, zone)
    return f"{day(when.date())} {when.hour:02}:{when.minute:02}"


def soon(instant: float, zone: ZoneInfo, now: float) -> str:
    """As `moment`, but without the date where the weekday is enough: "Friday 18:00"."""
    when = clock.local(instant, zone)
    days_ahead = (when.date() - clock.local(now, zone).date()).days
    return f"{when:%A %H:%M}" if 0 <= days_ahead < 7 else moment(instant, zone)


def caveats(asked: AskedTime) -> str:
    """Say how the time arguments were read, where the caller may have meant something else."""
    parts = [_CAVEATS[code] for code in asked.caveats]
    if asked.passes_over:
        parts.append(f"That is in next week; this week's is {day(asked.passes_over)}.")
    return sentences(*parts)


@lru_cache(4096, typed=True)  # Readings repeat, and formatting a float is slow.
def _cell(value: object) -> str:
    return "" if value is None else "yes" if value is True else str(value)


def _each_day(hours: Hours, day: date, zone: ZoneInfo) -> str:
    """The clock times that the rows cover on each day.

    Hours of weather begin on UTC's hours, so in India the hours 6 to 11 are 05:30-10:30.
    """
    start, end = (time(at, zone) for at in clock.interval_of(day, hours, zone))
    # Use the hours as they were asked, because a clock change on this one day may skip either.
    return hours.label if start.endswith(":00") else f"{start}-{end}"
