"""A family's tabs and pages in the console, its sections of other pages, and its API routes.

Use these in the family's `admin` module, which the service imports by itself.
"""

from weathermcp.accounts.sections import key_section, person_section
from weathermcp.api.access import add_api_routes
from weathermcp.api.keys import Mistakes
from weathermcp.api.lists import Listing, ListQuery
from weathermcp.audit.trail import audit_changes
from weathermcp.audit.trail import note as audit_action
from weathermcp.console.auditing import AuditedAdmin, EditForm
from weathermcp.console.charts import Chart, Column, Series
from weathermcp.console.display import ago, history_url, link, pill
from weathermcp.console.owners import OwnerField, owner_label
from weathermcp.console.tabs import (
    CHANGE_KEYS,
    VIEW_HISTORY,
    ReadOnlyAdmin,
    Tab,
    TabAdmin,
    console_page,
    render_page,
)
from weathermcp.history.missed import MissedName
from weathermcp.history.missed import names as missed_names
from weathermcp.history.selection import BadFilter

__all__ = [
    "CHANGE_KEYS",
    "VIEW_HISTORY",
    "AuditedAdmin",
    "BadFilter",
    "Chart",
    "Column",
    "EditForm",
    "ListQuery",
    "Listing",
    "MissedName",
    "Mistakes",
    "OwnerField",
    "ReadOnlyAdmin",
    "Series",
    "Tab",
    "TabAdmin",
    "add_api_routes",
    "ago",
    "audit_action",
    "audit_changes",
    "console_page",
    "history_url",
    "key_section",
    "link",
    "missed_names",
    "owner_label",
    "person_section",
    "pill",
    "render_page",
]
