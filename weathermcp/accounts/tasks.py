from weathermcp.accounts.oauth import pruning
from weathermcp.celery import periodic


@periodic(3600)
def prune_oauth() -> None:
    pruning.prune()
