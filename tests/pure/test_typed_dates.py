from datetime import UTC, date, datetime

import pytest

from weathermcp.core import dates


@pytest.mark.parametrize(
    "typed",
    [
        *("2026-12-09T09:00", " 2026-12-09  9:00 ", "2026/12/9 09:00:00 utc", "9 Dec 2026, 9:00"),
        *("9 december 2026 09:00", "2026-12-09t09:00z", "2026-12-09T10:00+01:00"),
        *("2026-12-09T10:00:00.000 01:00", "2026-12-09\xa009:00"),
    ],
)
def test_a_time_is_the_same_however_it_is_typed(typed):
    assert dates.start_of(typed) == dates.end_of(typed) == datetime(2026, 12, 9, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    "typed",
    ["2026-12-31", "31 Dec 2026", "2026/12/31 ", "Thu, Dec 31st, 2026", "31.12.2026", "12/31/2026"],
)
def test_a_date_is_the_whole_day(typed):
    assert dates.start_of(typed) == datetime(2026, 12, 31, tzinfo=UTC)
    assert dates.end_of(typed) == datetime(2027, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "14:00",
        "03/04/2027",
        "2026-02-30",
        "20261209",
        "1800000000",
        "31 Dec",
        "Fri 31 Dec 2026",
    ],
)
def test_what_could_mean_two_things_or_none_is_refused(typed):
    with pytest.raises(ValueError, match="2026-12-28"):
        dates.start_of(typed)


@pytest.mark.parametrize("typed", ["01/02/2026", "1.2.2026 14:00"])
def test_an_ambiguous_date_is_refused_with_the_cause(typed):
    with pytest.raises(ValueError, match="either way round"):
        dates.start_of(typed)
    with pytest.raises(ValueError, match="either way round"):
        dates.day_of(typed, date(2026, 1, 1))


SATURDAY = datetime(2027, 1, 2, 12, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        ("Today", "2027-01-02", "2027-01-03"),
        ("2 Jan", "2027-01-02", "2027-01-03"),
        ("3 Jan", "2026-01-03", "2026-01-04"),
        ("monday", "2026-12-28", "2026-12-29"),
        ("last month", "2026-12-01", "2027-01-01"),
        ("2026-02", "2026-02-01", "2026-03-01"),
        ("3 days ago", "2026-12-30", "2026-12-31"),
        ("last 2 hours", "2027-01-02 10:30", "2027-01-02 12:30"),
        ("2 hours ago", "2027-01-02 10:30", None),
        ("now", "2027-01-02 12:30", None),
        ("9:05 UTC", "2027-01-02 09:05", None),
        ("yesterday at 12:15 am", "2027-01-01 00:15", None),
        ("noon yesterday", "2027-01-01 12:00", None),
        ("2026-12-28 3pm", "2026-12-28 15:00", None),
    ],
)
def test_a_filter_reads_the_words_that_the_tools_do(typed, start, end):
    expected = (datetime.fromisoformat(each).replace(tzinfo=UTC) for each in (start, end or start))
    assert dates.interval_of(typed, SATURDAY) == tuple(expected)


@pytest.mark.parametrize(
    "typed", ["1140", "25:00", "24:30", "11:75", "13pm", "30 Feb", "last week 9:00", "in 2 hours"]
)
def test_a_filter_refuses_what_is_no_time(typed):
    with pytest.raises(ValueError, match="yesterday or 11:40"):
        dates.interval_of(typed, SATURDAY)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("yesterday evening", '"Evening" is not an exact time.'),
        ("This morning", '"Morning" is not an exact time.'),
        ("last night", '"Night" is not an exact time.'),
        ("tonight", '"Tonight" is not an exact time.'),
        ("28 Dec 2026, afternoon", '"Afternoon" is not an exact time.'),
        ("30 Feb", "There is no such date."),
        ("2026-02-30 14:00", "There is no such date."),
        ("Friday 31 Dec 2026", "2026-12-31 is a Thursday."),
        ("3pm 01/02/2026", "The day and month could be either way round."),
        ("since 28 Dec", "Give a date"),
        ("a fortnight", "Give a date"),
    ],
)
def test_a_filters_refusal_begins_with_the_cause(typed, cause):
    with pytest.raises(ValueError, match=f"^{cause}"):
        dates.interval_of(typed, SATURDAY)
