"""For a family's own tables: a cache in memory, reads that outlast an outage, and large deletes."""

from weathermcp.storage.availability import with_db_fallback
from weathermcp.storage.bulk import delete as delete_in_batches
from weathermcp.storage.bulk import delete_each
from weathermcp.storage.memory import MemoryTier

__all__ = ["MemoryTier", "delete_each", "delete_in_batches", "with_db_fallback"]
