"""What the tests of watches share."""

from tools.weather.watches import checking
from weathermcp.datasets.cache import invalidate_datasets
from weathermcp.datasets.models import StoredData
from weathermcp.keys.models import ApiKey, Owner
from weathermcp.notifications.models import Notice

SCOPES = ["weather", "preferences", "watches"]
CRANE = {"name": "Crane", "cities": ["Leeds, UK"], "max_wind_gusts": 50}


def owner_of(key_name):
    return Owner.of_key(ApiKey.objects.get(name=key_name))


def forget_the_weather():
    StoredData.objects.all().delete()
    invalidate_datasets()


def news_of(action):
    """The notices that the action makes, each as its kind and its text."""
    known = list(Notice.objects.values_list("pk", flat=True))
    action()
    new = Notice.objects.exclude(pk__in=known).order_by("pk")
    return [(notice.fields["kind"], notice.text) for notice in new]


def look():
    """Make the worker's round with the simulator's latest weather, and give its notices."""
    forget_the_weather()
    return news_of(checking.check_all)


def kinds(news):
    return [kind for kind, _ in news]
