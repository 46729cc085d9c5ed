from typing import Any

from django.apps import AppConfig, apps
from django.contrib.admin.apps import AdminConfig
from django.db.models.signals import post_migrate


class ConsoleConfig(AppConfig):
    name = "weathermcp.console"

    def ready(self) -> None:
        # Sent only for apps with models, which this one lacks.
        post_migrate.connect(_update_operators, sender=apps.get_app_config("auth"))


class ConsoleAdminConfig(AdminConfig):
    default_site = "weathermcp.console.site.ConsoleSite"


def _update_operators(**kwargs: Any) -> None:
    from weathermcp.console import operators

    operators.update_group()
