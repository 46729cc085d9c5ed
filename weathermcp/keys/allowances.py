"""A person's allowance: the scopes, team and limits that their OAuth connections may have.

Each connection holds a copy of the SHARED_TERMS, so that a request reads only its own row.
"""

from collections.abc import Mapping
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from weathermcp.audit import trail
from weathermcp.keys.authentication import known_credentials
from weathermcp.keys.models import SHARED_TERMS, Allowance, ApiKey
from weathermcp.protocol.scopes import default_scopes_of_a_person


def of(person: User) -> Allowance:
    """Return the person's allowance, or an unsaved one with the defaults."""
    return Allowance.objects.filter(person=person).first() or Allowance(person=person)


def start(person: User) -> None:
    """Store a new person's scopes, so that one which is declared later needs an admin's grant."""
    Allowance.objects.create(person_id=person.pk, scopes=default_scopes_of_a_person())


def shared_terms(allowance: Allowance) -> dict[str, Any]:
    return {name: getattr(allowance, name) for name in SHARED_TERMS}


def lock(person_id: int) -> User | None:
    """Lock the person's row. Call this first in any transaction on their connections or tokens."""
    return User.objects.select_for_update(no_key=True).filter(pk=person_id).first()


@transaction.atomic
def change(person: User, terms: Mapping[str, Any]) -> None:
    """Save new terms in the person's allowance, and copy the shared ones to their connections."""
    lock(person.pk)
    allowance = of(person)
    changes = {name: (getattr(allowance, name), value) for name, value in terms.items()}
    for name, value in terms.items():
        setattr(allowance, name, value)
    allowance.save()
    trail.note(person, "update", changes)
    ApiKey.objects.filter(person=person, revoked_at=None).update(**shared_terms(allowance))
    known_credentials.invalidate()
