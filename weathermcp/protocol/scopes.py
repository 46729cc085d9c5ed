"""Scopes: the permissions that a key can hold. Every tool, resource and prompt needs one."""

from dataclasses import dataclass
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")


@dataclass(frozen=True)
class Scope:
    name: str
    description: str
    instructions: str
    default: bool

    @property
    def refusal(self) -> str:
        return f"This needs the {self.name} scope, which the key lacks. An admin can add it."


SCOPES: dict[str, Scope] = {}


def scope(name: str, description: str, *, instructions: str = "", default: bool = False) -> Scope:
    """Declare a scope. `instructions` tell a model which of the scope's tools answers what."""
    return register(SCOPES, name, Scope(name, description, instructions, default))


def default_scopes() -> list[str]:
    return [name for name, declared in SCOPES.items() if declared.default]


def register(registry: dict[str, T], name: str, declared: T) -> T:
    if name in registry:
        raise ImproperlyConfigured(f"{name} is declared twice.")
    registry[name] = declared
    return declared


def one_line(docstring: str | None) -> str:
    """A declaration's description is its function's docstring."""
    if not docstring:
        raise ImproperlyConfigured("A tool, resource or prompt needs a docstring.")
    return " ".join(docstring.split())
