import time

from weathermcp.celery import periodic
from weathermcp.storage import bulk
from weathermcp.storage.models import Lease


@periodic(3600)
def prune_leases() -> None:
    bulk.delete(Lease.objects.filter(expires__lt=time.time()))
