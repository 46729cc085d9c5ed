"""A tab in the console, and the audit trail of what is changed there."""

from weathermcp.audit.trail import audit_changes
from weathermcp.audit.trail import note as audit_action
from weathermcp.console.auditing import AuditedAdmin
from weathermcp.console.charts import Chart, Column, Series
from weathermcp.console.display import ago, history_url, link, pill
from weathermcp.console.tabs import ReadOnlyAdmin, Tab, TabAdmin

__all__ = [
    "AuditedAdmin",
    "Chart",
    "Column",
    "ReadOnlyAdmin",
    "Series",
    "Tab",
    "TabAdmin",
    "ago",
    "audit_action",
    "audit_changes",
    "history_url",
    "link",
    "pill",
]
