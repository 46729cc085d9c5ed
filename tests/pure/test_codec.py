"""The stored form of readings. The properties are seeded."""

import json
import math
import tracemalloc
import zlib
from decimal import Decimal
from itertools import accumulate

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.harness.meteoalarm import STRATHCLYDE
from tests.harness.seeded import seeded
from tools.weather.datasets import codec
from tools.weather.domain import aggregates, variables
from tools.weather.domain.clock import Interval
from tools.weather.domain.location import point_at
from tools.weather.domain.readings import Forecast, Hourly, Moment
from tools.weather.domain.timeline import Timeline


def hourly(**columns):
    count = len(next(iter(columns.values())))
    starts = [3600 * hour for hour in range(count)]
    return Timeline(starts, [start + 3600 for start in starts], ["clear"] * count, columns)


def stored(timeline):
    return codec.decode(Hourly, codec.encode(Hourly(timeline=timeline))).timeline


def after_storing(values):
    return stored(hourly(temperature=values)).columns["temperature"][:]


def columns_of(values):
    return st.lists(st.none() | values, min_size=1, max_size=40)


def as_sent(places, most):
    """Numbers as a provider's JSON has them, with that many decimal places."""
    return st.integers(-most, most).map(lambda n: float(Decimal(n).scaleb(-places)))


@seeded(300)
@given(
    st.tuples(st.integers(0, 2), st.sampled_from([3, 130, 33_000, 2_000_000])).flatmap(
        lambda form: columns_of(as_sent(*form))
    )
)
def test_what_providers_send_comes_back_exactly(values):
    assert after_storing(values) == values


@seeded(300)
@given(columns_of(st.floats(-100_000, 100_000)))
def test_any_value_comes_back_within_half_a_hundredth_and_a_gap_stays_a_gap(values):
    for before, after in zip(values, after_storing(values), strict=True):
        assert after is None if before is None else abs(after - before) <= 0.005 + 1e-9


@seeded(300)
@given(columns_of(st.floats() | as_sent(2, 2**33)))
@example([0.01, 1.27, 1.28, -1.27, -1.28, None])
@example([0.01, -1.28])
@example([0.01, 327.67, -327.68])
@example([0.01, 21_474_836.47, -21_474_836.48, math.inf, math.nan])
def test_a_value_out_of_range_becomes_a_gap_and_never_wraps(values):
    for before, after in zip(values, after_storing(values), strict=True):
        if before is not None and abs(before) <= 20_000_000:
            assert after == pytest.approx(before, rel=0, abs=0.00501)
        else:
            assert after is None


steps = st.tuples(
    st.sampled_from([0, 0, 0, 3600]),  # The hole before it.
    st.sampled_from([900, 3600, 3600, 21_600]),
    st.sampled_from([None, "clear", "a_later_versions_condition"]),
    st.none() | as_sent(1, 500),
)


@seeded(200)
@given(st.lists(steps, max_size=30), st.integers(-5, 35), st.integers(-5, 35))
def test_any_part_of_any_timeline_comes_back(drawn, first, end):
    ends = list(accumulate(hole + seconds for hole, seconds, _, _ in drawn))
    starts = [end - step[1] for end, step in zip(ends, drawn, strict=True)]
    conditions, values = [step[2] for step in drawn], [step[3] for step in drawn]
    columns = {"temperature": values, "snowfall": values[::-1]}
    part = stored(Timeline(starts, ends, conditions, columns))[first:end]
    assert (list(part.starts), list(part.ends)) == (starts[first:end], ends[first:end])
    assert part.conditions == conditions[first:end]
    assert part.columns == {name: column[first:end] for name, column in columns.items()}


def test_a_packed_column_is_a_sequence():
    column = stored(hourly(temperature=[1.5, None, -2])).columns["temperature"]
    assert column[::-2] == [-2, 1.5]
    assert (len(column), column[-1], list(column)) == (3, -2, [1.5, None, -2])


def test_a_slice_can_be_changed_without_harm_to_the_next():
    steps = stored(hourly(temperature=[1.5, 2], humidity=[60, 70]))
    for column in (steps.conditions, *steps.columns.values()):
        column[:].clear()
    assert steps[:].columns == {"temperature": [1.5, 2], "humidity": [60, 70]}
    assert steps[:].conditions == ["clear", "clear"]


def test_the_size_of_a_decoded_forecast_is_near_the_memory_that_it_takes():
    names = [each.name for each in variables.with_any_trait(variables.AHEAD)]
    timeline = hourly(**{name: [hour / 10 for hour in range(400)] for name in names})
    current = Moment(time=5, values=dict.fromkeys(names, 1.5), condition="fog")
    encoded = codec.encode(Forecast(timeline=timeline, current=current))
    tracemalloc.start()
    held = [codec.decode(Forecast, encoded) for _ in range(100)]
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sum(map(codec.decoded_size, held)) == pytest.approx(taken, rel=0.1)


def test_a_new_variable_is_one_line_and_rows_with_and_without_it_stay_readable(monkeypatch):
    earlier = codec.encode(Hourly(timeline=hourly(temperature=[1, 2])))
    with monkeypatch.context() as later:
        line = variables.Variable("cloud_base", "whole", variables.RANGE, variables.AHEAD)
        later.setitem(variables.VARIABLES, line.name, line)
        newer = codec.encode(Hourly(timeline=hourly(cloud_base=[80, 24_140], temperature=[1, 2])))
        summed = aggregates.totals_over(codec.decode(Hourly, newer).timeline, Interval(0, 7200))
        assert (summed.figures["cloud_base_min"], summed.figures["cloud_base_max"]) == (80, 24_140)
        assert codec.decode(Hourly, earlier).timeline.column("cloud_base") == [None, None]
    assert codec.decode(Hourly, newer).timeline[:].columns == {"temperature": [1, 2]}


def test_the_other_fields_of_a_forecast_come_back():
    current = Moment(time=5, values={"temperature": 1.25}, condition="fog")
    before = Forecast(timeline=hourly(temperature=[1]), current=current, last_modified="a\nb")
    after = codec.decode(Forecast, codec.encode(before))
    assert (after.current, after.last_modified) == (current, "a\nb")


GOOD = codec.encode(Hourly(timeline=hourly(temperature=[1, 2])))


@pytest.mark.parametrize(
    "encoded",
    [
        *(b"", b"{", b"{}", b'{"periods": [[0, 1]]}', b"\x03" + GOOD[1:], GOOD[:-3]),
        b"\x02" + zlib.compress(zlib.decompress(GOOD[1:])[:-1]),
        b"\x02" + zlib.compress(zlib.decompress(GOOD[1:]).replace(b'["clear"]', b"[]")),
    ],
)
def test_what_cannot_be_read_is_refused(encoded):
    with pytest.raises(ValueError):  # noqa: PT011 - the kind is the contract, and not the words.
        codec.decode(Hourly, encoded)


def test_a_feed_is_read_in_either_of_its_stored_forms():
    alert = {"id": "1", "event": "Storm", "severity": "Severe"}
    entries = [{"alert": alert, "areas": [{"name": "Clyde", "polygons": STRATHCLYDE["polygon"]}]}]
    as_one_line = json.dumps({"country_code": "GB", "entries": entries}).encode() + b"\n"
    feed = codec.decode_feed(codec.VERSION + zlib.compress(as_one_line))
    for each in (feed, codec.decode_feed(codec.encode_feed(feed))):
        (found,) = each.at(point_at(55.86, -4.25)).alerts
        assert (found.event, found.area) == ("Storm", "Clyde")
        assert not each.at(point_at(55.95, -3.19)).alerts
    with pytest.raises(ValueError, match="damaged"):
        codec.decode_feed(codec.encode_feed(feed)[:-1])
