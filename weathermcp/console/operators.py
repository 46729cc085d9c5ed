"""The Operators group: it can read everything in the console, and change nothing."""

from django.apps import apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

GROUP_NAME = "Operators"


def update_group() -> None:
    ours = [app for app in apps.get_app_configs() if not app.name.startswith(("django.", "axes"))]
    for app in ours:
        create_permissions(app, verbosity=0)  # Django may not have come to this app yet.
    viewing = Permission.objects.filter(
        content_type__app_label__in=[app.label for app in ours], codename__startswith="view_"
    )
    Group.objects.get_or_create(name=GROUP_NAME)[0].permissions.add(*viewing)
