"""When the frost season usually begins and ends."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from statistics import median
from typing import NamedTuple

from tools.weather.domain.readings import Month

_COMMON_YEAR = 2001  # Neither it nor the next has a 29 February.
SHORTEST_SUMMER_DAYS = 31


class FrostSeason(NamedTuple):
    """The dates are medians, and only their month and day mean anything."""

    winters: int
    frosty_winters: int
    first: date | None = None
    last: date | None = None


def season(months: Sequence[Month], latitude: float) -> FrostSeason:
    """There are no dates where most winters have no frost, or where summer has it too.

    A winter runs from one midsummer to the next, so the months can end or begin in the middle of
    one. Such a winter gives only the date that it holds.
    """
    opening_month = 7 if latitude >= 0 else 1
    opens = date(_COMMON_YEAR, opening_month, 1)
    frosts: dict[int, list[int]] = defaultdict(list)  # Days into each winter, by its first year.
    months_seen: dict[int, set[int]] = defaultdict(set)
    for month in months:
        is_in_second_year = month.month < opening_month
        winter = month.year - is_in_second_year
        months_seen[winter].add(month.month)
        first_of_month = date(_COMMON_YEAR + is_in_second_year, month.month, 1)
        days = filter(None, (month.first_frost_day, month.last_frost_day))
        frosts[winter] += [(first_of_month - opens).days + day - 1 for day in days]

    whole = [winter for winter in frosts if len(months_seen[winter]) == 12]
    counts = len(whole), sum(bool(frosts[winter]) for winter in whole)
    if 2 * counts[1] <= counts[0]:
        return FrostSeason(*counts)
    closing_month = (opening_month - 2) % 12 + 1
    frosty = {winter: days for winter, days in frosts.items() if days}
    first = median(min(frosty[each]) for each in frosty if opening_month in months_seen[each])
    last = median(max(frosty[each]) for each in frosty if closing_month in months_seen[each])
    if 365 - last + first < SHORTEST_SUMMER_DAYS:
        return FrostSeason(*counts)
    return FrostSeason(*counts, opens + timedelta(int(first)), opens + timedelta(int(last)))
