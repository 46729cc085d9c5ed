from importlib import import_module

from django.apps import AppConfig


class HealthConfig(AppConfig):
    name = "weathermcp.health"

    def ready(self) -> None:
        import_module("weathermcp.health.scopes")
