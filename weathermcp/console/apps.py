from typing import Any

from django.apps import AppConfig, apps
from django.contrib.admin.apps import AdminConfig
from django.db.models.signals import post_migrate


class ConsoleConfig(AppConfig):
    name = "weathermcp.console"

    def ready(self) -> None:
        # Django sends post_migrate only for apps that have models, and this one has none.
        post_migrate.connect(_update_operators, sender=apps.get_app_config("auth"))


class ConsoleAdminConfig(AdminConfig):
    default_site = "weathermcp.console.site.ConsoleSite"


def _update_operators(**kwargs: Any) -> None:
    from weathermcp.console import tabs

    tabs.update_operators_group()
