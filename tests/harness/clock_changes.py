"""Places and times near a clock change, and weather that differs from hour to hour."""

from tools.weather.sources.simulated_weather import Hour

# A point, its zone and the present instant. Each has a clock change within a few days, except the
# last, whose offset is +05:30.
SCENES = [
    ((51.5, -0.1), "Europe/London", "2026-03-27T09:20Z"),
    ((51.5, -0.1), "Europe/London", "2026-10-23T16:40Z"),
    ((39.7, -105), "America/Denver", "2026-10-30T20:10Z"),
    ((-33.9, 151.1), "Australia/Sydney", "2026-10-02T01:10Z"),
    ((-33.4, -70.6), "America/Santiago", "2026-09-04T15:10Z"),  # There it skips midnight.
    ((28.6, 77.2), "Asia/Kolkata", "2026-12-25T09:20Z"),
]


def hour_at(pattern, instant):
    """`pattern` has a warmth, an amount and a wind for each of 11 hours, and then repeats."""
    warmth, amount, wind = pattern[instant // 3600 % 11]
    return Hour(
        temperature=round(3 * warmth - 8 + instant // 86_400 % 3, 1),
        precipitation=amount,
        code=61 if amount else 0,
        wind_speed=5 * wind,
        gusts=round(9 * wind, 1),
    )
