"""Data that is fetched once and kept, with failover and labelled stale answers."""

from weathermcp.datasets.cached import CachedDataset, DataKey, Fetched
from weathermcp.datasets.declarations import Source, Wanted
from weathermcp.datasets.labels import DataSource, SourcedAnswer
from weathermcp.history.erasing import Traces, key_erased

__all__ = [
    "CachedDataset",
    "DataKey",
    "DataSource",
    "Fetched",
    "Source",
    "SourcedAnswer",
    "Traces",
    "Wanted",
    "key_erased",
]
