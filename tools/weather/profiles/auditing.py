"""Writes changes of preferences and named places to the audit trail."""

from collections.abc import Mapping

from weathermcp.family.storage import Owner, audit_action


def note(owner: Owner, verb: str, changes: Mapping[str, tuple[str, str]]) -> None:
    """Record a change. `changes` has the old and the new text of each field that differs."""
    if changes:
        audit_action(owner.key or owner.person or owner, verb, changes)
