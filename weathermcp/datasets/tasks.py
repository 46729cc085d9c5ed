from weathermcp.celery import periodic
from weathermcp.datasets.cache import Dataset


@periodic(3600)
def prune_cached_datasets() -> None:
    for dataset in Dataset.owned_by("").values():
        dataset.prune()
