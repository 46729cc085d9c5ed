"""A tab in the console, and the audit trail of what is changed there."""

from weathermcp.audit.trail import audit_changes
from weathermcp.console.auditing import AuditedAdmin
from weathermcp.console.display import ago, link, pill
from weathermcp.console.tabs import ReadOnlyAdmin, Tab, TabAdmin

__all__ = [
    "AuditedAdmin",
    "ReadOnlyAdmin",
    "Tab",
    "TabAdmin",
    "ago",
    "audit_changes",
    "link",
    "pill",
]
