"""What the property tests share."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st


def seeded(examples):
    """Settings for a property test that draws the same examples on every run."""
    # Examples share one database, and no property depends on what is in it.
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def phrases(*parts):
    return st.lists(st.sampled_from(parts) | st.integers(0, 32).map(str), max_size=6).map("".join)


date_like = phrases(
    "-", "/", " ", "0001", "2026", "9999", "dec", "feb", "last ", "this ", "week", "sat", "th", "٣"
) | st.dates().map(str)
hour_like = phrases("-", ":", " ", "am", "pm", "00", "noon", "to", "²")
