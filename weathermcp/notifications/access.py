"""Checks that an owner still has access, for background work, which has no request to check."""

from weathermcp.accounts.sign_in import company
from weathermcp.keys import allowances
from weathermcp.keys.models import ApiKey, Owner
from weathermcp.protocol.scopes import Scope


def lost_access(owner: Owner, scope: Scope) -> str:
    """Why the owner may no longer use the scope, as "its key is paused". Empty if it may."""
    if owner.key:
        return key_lost_access(owner.key, scope)
    if (person := owner.person) is None:
        return ""
    if not person.is_active:
        return "its owner's account is deactivated"
    if company.has_lapsed(person):
        return "its owner has to sign in again with their company account"
    if scope.name not in allowances.of(person).scopes:
        return f"its owner is not allowed the {scope.name} scope"
    return ""


def key_lost_access(key: ApiKey, scope: Scope) -> str:
    """As `lost_access`, for a key or for one connection of a person."""
    if key.state != ApiKey.State.ACTIVE:
        return f"its key is {key.state}"
    if scope.name not in key.granted_scopes:
        return f"its key lacks the {scope.name} scope"
    return lost_access(Owner.of_key(key), scope) if key.person_id else ""
