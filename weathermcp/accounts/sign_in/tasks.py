from django.contrib.sessions.models import Session
from django.utils import timezone

from weathermcp.accounts.sign_in.models import CacheRow
from weathermcp.celery import periodic
from weathermcp.storage import bulk


@periodic(3600)
def prune_sign_ins() -> None:
    bulk.delete(CacheRow.objects.filter(expires__lt=timezone.now()))
    bulk.delete(Session.objects.filter(expire_date__lt=timezone.now()))
