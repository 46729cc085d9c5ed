"""The Operators group: it can read the tabs that are meant for it, and change nothing."""

from django.contrib import admin
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

from weathermcp.console.tabs import TabAdmin

GROUP_NAME = "Operators"


def update_group() -> None:
    group, _ = Group.objects.get_or_create(name=GROUP_NAME)
    for model, model_admin in admin.site._registry.items():
        if isinstance(model_admin, TabAdmin) and model_admin.is_for_operators:
            meta = model._meta
            create_permissions(meta.app_config, verbosity=0)  # Django may not have come to it yet.
            viewing = Permission.objects.filter(
                content_type__app_label=meta.app_label, codename=f"view_{meta.model_name}"
            )
            group.permissions.add(*viewing)
