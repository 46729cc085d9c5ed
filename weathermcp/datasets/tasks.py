from weathermcp.celery import periodic
from weathermcp.datasets import table
from weathermcp.datasets.cached import CACHED_DATASETS


@periodic(3600)
def prune_cached_datasets() -> None:
    for dataset in CACHED_DATASETS.values():
        table.prune(dataset)
