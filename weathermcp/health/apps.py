from importlib import import_module

from django.apps import AppConfig


class HealthConfig(AppConfig):
    name = "weathermcp.health"

    def ready(self) -> None:
        from weathermcp.health import incidents
        from weathermcp.history import selection
        from weathermcp.upstream import service_status

        import_module("weathermcp.health.scopes")
        service_status.listeners.append(incidents.note_observation)
        selection.FILTERS["incident"] = incidents.requests_filter
