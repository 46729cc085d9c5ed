"""Scopes: the permissions that a key can hold. Every tool, resource and prompt needs one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from django.core.exceptions import ImproperlyConfigured

from weathermcp.protocol.calls import Caller
from weathermcp.protocol.registry import Registry

# By the name of an object in an answer, the groups of its fields that several tools repeat.
RepeatedFields = Mapping[str, Sequence[Collection[str]]]


@dataclass(frozen=True)
class Scope:
    name: str
    description: str
    instructions: str
    default: bool
    confidential: bool = False
    personal: bool = False
    repeated_fields: RepeatedFields = field(default_factory=dict, compare=False)
    needs_worker: bool = False

    @property
    def is_replaced(self) -> bool:
        """Whether an operator's scope has taken this one's name. If so, this one grants nothing."""
        return SCOPES[self.name] is not self

    @property
    def refusal(self) -> str:
        return f"This needs the {self.name} scope, which the key lacks. An admin can add it."

    def refusal_to(self, caller: Caller) -> str:
        if caller.person_id is None:
            return self.refusal
        return (
            f"This needs the {self.name} scope, which the connection lacks. "
            "Once an admin lets you allow it, connect again."
        )


SCOPES: Registry[Scope] = Registry()


def scope(
    name: str,
    description: str,
    *,
    instructions: str = "",
    default: bool = False,
    confidential: bool = False,
    personal: bool = False,
    repeated_fields: RepeatedFields | None = None,
    needs_worker: bool = False,
) -> Scope:
    """Declare a scope. `instructions` tell a model what holds for all of the scope's tools.

    A new key gets the `default` scopes unless others are chosen. Operators cannot try the tools
    of a `confidential` scope in the console.

    A `personal` scope is about the caller themself. A person gets it by default, but a key, which
    often serves many people, only from an admin. Plain `stdio` has it unless it `needs_worker`.

    A tool list spells each group of `repeated_fields` out once, and leaves it out of later output
    schemas.
    """
    if default and personal:
        raise ImproperlyConfigured(f"The scope {name} cannot be both default and personal.")
    repeated = repeated_fields or {}
    declared = Scope(
        name, description, instructions, default, confidential, personal, repeated, needs_worker
    )
    return SCOPES.add(name, declared)


def default_scopes() -> list[str]:
    return [name for name, declared in SCOPES.items() if declared.default]


def default_scopes_of_a_person() -> list[str]:
    """The scopes that a new person may grant."""
    return [name for name, declared in SCOPES.items() if declared.default or declared.personal]


def default_scopes_of_stdio() -> list[str]:
    return [name for name in default_scopes_of_a_person() if not SCOPES[name].needs_worker]
