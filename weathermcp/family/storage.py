"""For a family's own tables: their owners, a cache, outages, large deletes and auditing."""

from weathermcp.audit.trail import audit_changes
from weathermcp.history.erasing import owner_erased
from weathermcp.history.privacy import audit_private
from weathermcp.keys.models import Owner
from weathermcp.storage.availability import with_db_fallback
from weathermcp.storage.bulk import delete as delete_in_batches
from weathermcp.storage.bulk import delete_each
from weathermcp.storage.memory import MemoryTier

__all__ = [
    "MemoryTier",
    "Owner",
    "audit_changes",
    "audit_private",
    "delete_each",
    "delete_in_batches",
    "owner_erased",
    "with_db_fallback",
]
