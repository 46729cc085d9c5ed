from importlib import import_module

from django.apps import AppConfig


class KeysConfig(AppConfig):
    name = "weathermcp.keys"
    verbose_name = "Access"

    def ready(self) -> None:
        from weathermcp.audit import trail
        from weathermcp.keys.models import TERMS, ApiKey

        import_module("weathermcp.keys.scopes")
        trail.audit_changes(ApiKey, [*TERMS, "revoked_at"])
