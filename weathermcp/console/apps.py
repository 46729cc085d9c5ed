from importlib import import_module
from typing import Any

from django.apps import AppConfig, apps
from django.conf import settings
from django.contrib import admin
from django.contrib.admin.apps import SimpleAdminConfig
from django.contrib.admin.checks import check_admin_app, check_dependencies
from django.core import checks
from django.db.models.signals import post_migrate
from django.utils.module_loading import module_has_submodule


class ConsoleConfig(AppConfig):
    name = "weathermcp.console"

    def ready(self) -> None:
        # Django sends post_migrate only for apps that have models, and this one has none.
        post_migrate.connect(_update_operators, sender=apps.get_app_config("auth"))


class ConsoleAdminConfig(SimpleAdminConfig):
    """The admin. Our `admin` modules load with its URLs, so only where pages are served.

    An operator's family calls `audit_changes` in its `admin` module, so every process loads that.
    """

    default_site = "weathermcp.console.site.ConsoleSite"

    def ready(self) -> None:
        checks.register(check_dependencies, checks.Tags.admin)
        checks.register(_check_tabs, checks.Tags.admin)
        families = set(settings.TOOL_FAMILIES) - set(settings.BUILT_IN_FAMILIES)
        for app in apps.get_app_configs():
            # A family is listed by its package, or by the path of an AppConfig in that.
            is_listed = any(f"{family}.".startswith(f"{app.name}.") for family in families)
            if is_listed and module_has_submodule(app.module, "admin"):
                import_module(f"{app.name}.admin")


def _check_tabs(app_configs: Any, **kwargs: Any) -> list[checks.CheckMessage]:
    admin.autodiscover()
    return check_admin_app(app_configs)


def _update_operators(**kwargs: Any) -> None:
    from weathermcp.console import tabs
    from weathermcp.storage import schema

    # `migrate APP` can leave out tables that the group needs. `flush` sends this with no plan.
    if "plan" in kwargs and schema.has_pending_migrations():
        return
    admin.autodiscover()
    tabs.update_operators_group()
