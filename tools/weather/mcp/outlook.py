"""The arguments of the air and the sea, which have a present and a few days ahead."""

import time
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.weather.answers import size
from tools.weather.domain import asked_time
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.mcp.arguments import TimeOfDay, When
from tools.weather.mcp.places import AtPlace


class OutlookQuestion(AtPlace):
    start: When = Field(None, description="As in get_forecast. Default: now and the next days.")
    days: int | None = Field(None, ge=1, le=16, description="How many days. Default: 1 with start.")
    time_of_day: TimeOfDay = None

    @property
    def is_now(self) -> bool:
        return not (self.start or self.days or self.time_of_day)

    def asked(self, zone: ZoneInfo, default_days: int) -> AskedTime:
        sent = TimeArguments(self.start, days=self.days, time_of_day=self.time_of_day)
        # As many days as a forecast has by default, when each of them has hourly rows.
        length = asked_time.DEFAULT_DAYS if self.time_of_day else default_days
        asked = asked_time.ahead(time.time(), zone, sent, default_days=length)
        if asked.names_hours:
            size.require_few_rows(asked.hour_count, size.FEWER_HOURS)
        return asked
