"""Scopes: the permissions that a key can hold. Every tool, resource and prompt needs one."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

from django.core.exceptions import ImproperlyConfigured

from weathermcp.protocol.calls import Caller


class _MayGiveWay(Protocol):
    @property
    def gives_way(self) -> bool: ...


T = TypeVar("T")
G = TypeVar("G", bound=_MayGiveWay)


@dataclass(frozen=True)
class Scope:
    name: str
    description: str
    instructions: str
    default: bool
    gives_way: bool = False
    confidential: bool = False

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


SCOPES: dict[str, Scope] = {}


def scope(
    name: str,
    description: str,
    *,
    instructions: str = "",
    default: bool = False,
    gives_way: bool = False,
    confidential: bool = False,
) -> Scope:
    """Declare a scope. `instructions` tell a model which of the scope's tools answers what.

    One that `gives_way` is dropped if another has its name, as a tool is.
    Operators cannot try the tools of a `confidential` one in the console.
    """
    return register_or_give_way(
        SCOPES, name, Scope(name, description, instructions, default, gives_way, confidential)
    )


def default_scopes() -> list[str]:
    return [name for name, declared in SCOPES.items() if declared.default]


def register(registry: dict[str, T], name: str, declared: T) -> T:
    if name in registry:
        raise ImproperlyConfigured(f"{name} is declared twice.")
    registry[name] = declared
    return declared


def register_or_give_way(registry: dict[str, G], name: str, declared: G) -> G:
    if name in registry and registry[name].gives_way:
        del registry[name]
    if declared.gives_way and name in registry:
        return declared
    return register(registry, name, declared)


def one_line(docstring: str | None) -> str:
    """A declaration's description is its function's docstring."""
    if not docstring:
        raise ImproperlyConfigured("A tool, resource or prompt needs a docstring.")
    return " ".join(docstring.split())
