from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "weathermcp.accounts"

    def ready(self) -> None:
        for has_receivers in ("signals", "first_start"):
            import_module(f"{self.name}.{has_receivers}")
