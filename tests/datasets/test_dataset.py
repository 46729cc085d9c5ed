"""`CachedDataset` and `Dataset`, as a family of an operator's own uses them."""

import threading

import pytest
from django.core.exceptions import ImproperlyConfigured
from pydantic import BaseModel

from tests.harness.background import finish_background_fetches
from tests.harness.no_database import database_forbidden
from weathermcp.datasets import cache
from weathermcp.datasets.background import MAX_OPTIONAL_FETCHES
from weathermcp.datasets.tasks import prune_cached_datasets
from weathermcp.family import Call, Caller, Unavailable
from weathermcp.family.datasets import CachedDataset, Codec, DataKey, Dataset, Source, StoredData
from weathermcp.family.upstream import LIVE, Outage, Service
from weathermcp.storage import memory, threads

DOVER, CORK = DataKey("dover"), DataKey("cork")
GAUGE = Service(name="gauge", title="Gauge", url_setting="", simulator="", probe=None)


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(cache, "DATASETS", dict(cache.DATASETS))


class Echo(BaseModel):
    letters: int


@pytest.fixture
def down():
    return set()


@pytest.fixture
def echoes(down):
    def source(name):
        def fetch(wanted):
            if name in down:
                raise Outage("it is down")
            return Echo(letters=len(wanted.subject))

        return Source(name, f"By {name}", fetch)

    sources = [source("first"), source("second")]
    return CachedDataset("echo", "The echo", Echo, sources, fresh_seconds=60, usable_seconds=600)


def get(dataset, key):
    return dataset.get(key, Call(Caller("tester", frozenset())))


def test_a_dataset_fails_over_then_goes_stale_and_is_then_pruned(echoes, down, clock):
    clock("2026-12-28T12:00Z")
    down.add("first")
    assert get(echoes, "a").source.attribution == "By second"
    down.add("second")
    clock("2026-12-28T12:05:30Z")
    assert get(echoes, "a").source.warnings() == [
        "Stale: this data is 5 minutes old, as nothing newer can be had right now."
    ]
    assert echoes.kept("a").source.stale
    clock("2026-12-28T12:11Z")
    assert echoes.kept("a") is None
    with pytest.raises(Unavailable, match="The echo is unavailable"):
        get(echoes, "a")
    prune_cached_datasets()
    assert not StoredData.objects.exists()


def test_any_text_can_be_a_key(echoes):
    keys = ["a" * 500, "a" * 501, "a\0", "a", ""]
    assert [get(echoes, key).data.letters for key in keys] == [500, 501, 2, 1, 0]
    assert StoredData.objects.count() == 5


@pytest.mark.parametrize(("name", "why"), [("a" * 41, "40 characters"), ("echo", "declared twice")])
def test_a_name_that_is_too_long_or_is_taken_is_refused(echoes, name, why):
    with pytest.raises(ImproperlyConfigured, match=why):
        CachedDataset(name, "A", Echo, [Source("b", "B", print)], fresh_seconds=1, usable_seconds=1)


def texts(fetch, **options):
    codec, source = Codec(str.encode, bytes.decode), Source("acme", "Acme", fetch)
    return Dataset("tides", "The tide", codec, [source], fresh_for=60, usable_for=600, **options)


def test_peek_and_a_hit_in_memory_use_no_database():
    tides = texts(lambda wanted: f"high at {wanted.subject}")
    assert tides.peek(DOVER) is None
    get(tides, DOVER)
    with database_forbidden():
        assert tides.peek(DOVER).data == get(tides, DOVER).data == "high at dover"
    memory.clear_all()
    assert (tides.peek(DOVER), tides.stored(DOVER).data) == (None, "high at dover")


def test_a_hit_in_the_database_is_decoded_once_and_kept_encoded():
    decoded = []
    codec = Codec(str.encode, lambda data: decoded.append(data) or data.decode())
    source = Source("acme", "Acme", lambda wanted: "high")
    tides = Dataset("tides", "The tide", codec, [source], fresh_for=60, usable_for=600)
    get(tides, DOVER)
    memory.clear_all()
    assert (get(tides, DOVER).data, decoded) == ("high", [b"high"])
    assert (tides.peek(DOVER).data, decoded) == ("high", [b"high", b"high"])
    memory.clear_all()
    assert (tides.stored(DOVER).data, len(decoded)) == ("high", 3)
    memory.clear_all()
    assert (tides.prefetch(DOVER, GAUGE).result_within(30).data, len(decoded)) == ("high", 4)


def test_data_with_a_size_is_kept_decoded_until_its_copy_is_replaced():
    decoded, levels = [], iter(["high", "low"])
    codec = Codec(str.encode, lambda data: decoded.append(data) or data.decode(), size_of=len)
    source = Source("acme", "Acme", lambda wanted: next(levels))
    tides = Dataset("tides", "The tide", codec, [source], fresh_for=60, usable_for=600)
    assert [get(tides, DOVER).data, get(tides, DOVER).data, tides.peek(DOVER).data] == ["high"] * 3
    assert decoded == [b"high"]
    tides.refresh(DOVER, older_than=0)
    assert get(tides, DOVER).data == "low"


def test_a_prefetch_is_shared_and_outlives_its_callers():
    may_answer, asked = threading.Event(), []

    def fetch(wanted):
        asked.append(wanted.subject)
        may_answer.wait(30)
        return "high"

    tides = texts(fetch, tracks_demand=True)
    first = tides.prefetch(DOVER, GAUGE)
    assert tides.prefetch(DOVER, GAUGE) is first
    assert first.result_within(0) is None
    may_answer.set()
    finish_background_fetches()
    assert (tides.peek(DOVER).data, asked) == ("high", ["dover"])
    assert tides.in_demand([DOVER, CORK], 120) == [DOVER]


def test_no_prefetch_starts_just_after_one_has_failed():
    def fetch(wanted):
        raise Outage("it is down")

    tides = texts(fetch, retry_after=600)
    assert tides.prefetch(DOVER, GAUGE).result_within(30) is None
    assert tides.prefetch(CORK, GAUGE) is None
    with pytest.raises(Outage):  # Data that an answer needs is still asked for.
        tides.get_in_background(CORK, GAUGE).result()


def test_a_thread_that_cannot_be_started_gives_its_slot_back(monkeypatch):
    def refuse(*args, **kwargs):
        raise RuntimeError("can't start new thread")

    tides = texts(lambda wanted: "high")
    with monkeypatch.context() as exhausted:
        exhausted.setattr(threads, "start", refuse)
        for _ in range(MAX_OPTIONAL_FETCHES):
            with pytest.raises(RuntimeError):
                tides.prefetch(DOVER, GAUGE)
    assert tides.prefetch(DOVER, GAUGE).result_within(30).data == "high"


def test_large_data_is_prepared_once_for_callers_and_not_for_a_job():
    prepared = []
    tides = texts(lambda wanted: "high", prepare=prepared.append)
    tides.refresh(DOVER)
    assert (prepared, tides.peek(DOVER)) == ([], None)
    assert [get(tides, DOVER).data for _ in range(3)] == ["high"] * 3
    assert prepared == ["high"]


def test_refresh_many_skips_young_rows_and_tells_a_source_what_it_gave_before(clock):
    tides = texts(lambda wanted: f"{wanted.earlier or ''}+")
    clock("2026-12-28T12:00Z")
    get(tides, DOVER)
    clock("2026-12-28T12:00:30Z")
    assert tides.refresh_many([DOVER, CORK], LIVE, older_than=45) == 1
    assert tides.refresh_many([DOVER, CORK], LIVE, older_than=20) == 1
    assert [tides.read(each).data for each in (DOVER, CORK)] == ["++", "+"]
