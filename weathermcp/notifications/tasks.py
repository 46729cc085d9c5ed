from weathermcp.audit import trail
from weathermcp.celery import periodic
from weathermcp.notifications import outbox


@periodic(10)
def deliver_notices() -> None:
    outbox.deliver_due()


@periodic(3600)
def prune_notices() -> None:
    with trail.acting_as("the server", via="cli"):
        outbox.prune()
