from django.apps import AppConfig


class NotificationsConfig(AppConfig):
    name = "weathermcp.notifications"
    label = "weathermcp_notifications"  # An operator's own family may have the plain name.
    verbose_name = "Notifications"

    def ready(self) -> None:
        from weathermcp.audit.trail import audit_changes
        from weathermcp.history.erasing import owner_erased
        from weathermcp.notifications import events, outbox
        from weathermcp.notifications.models import Channel
        from weathermcp.protocol.methods import MODERN_METHODS

        audit_changes(Channel, ["name", "service", "owner"], hidden=["address"])
        owner_erased.connect(outbox.erase)
        MODERN_METHODS.update(events.METHODS)
