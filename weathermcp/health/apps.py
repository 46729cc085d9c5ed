from importlib import import_module

from django.apps import AppConfig


class HealthConfig(AppConfig):
    name = "weathermcp.health"

    def ready(self) -> None:
        from weathermcp.health import incidents
        from weathermcp.upstream import evidence

        import_module("weathermcp.health.scopes")
        evidence.listeners.append(incidents.note_observation)
