"""Data that is fetched once and cached, with failover and labelled stale answers."""

from weathermcp.datasets.background import BackgroundFetch
from weathermcp.datasets.cache import Codec, Dataset, Served, invalidate_datasets, spare_megabytes
from weathermcp.datasets.cached import CachedDataset, DataKey, DataSource, Fetched, SourcedAnswer
from weathermcp.datasets.models import StoredData
from weathermcp.datasets.read_through import ReadThrough
from weathermcp.datasets.sources import Batcher, Source, Wanted
from weathermcp.history.erasing import Traces, key_erased

__all__ = [
    "BackgroundFetch",
    "Batcher",
    "CachedDataset",
    "Codec",
    "DataKey",
    "DataSource",
    "Dataset",
    "Fetched",
    "ReadThrough",
    "Served",
    "Source",
    "SourcedAnswer",
    "StoredData",
    "Traces",
    "Wanted",
    "invalidate_datasets",
    "key_erased",
    "spare_megabytes",
]
