from django.core.management.base import CommandError

from weathermcp.keys.models import ApiKey


def key_named(name: str) -> ApiKey:
    key = ApiKey.objects.filter(name=name.strip()).first()
    if key is None:
        raise CommandError("No key has that name. `keys list` shows them.")
    return key
