from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "weathermcp.audit"

    def ready(self) -> None:
        from django.contrib.auth.models import Group, User

        from weathermcp.audit import trail

        names = ["username", "first_name", "last_name", "email"]
        trail.audit_changes(
            User, [*names, "is_active", "is_staff", "is_superuser"], hidden=["password"]
        )
        trail.audit_changes(Group, ["name"])
