"""The tables in which declarations, such as tools, scopes and services, are kept by name."""

import sys
from typing import TypeVar

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")


class Registry(dict[str, T]):
    """Declarations by name. Declaring a name twice stops the start, with one exception.

    An operator's declaration replaces a built-in one of the same name, whichever is imported
    first, so that a name which a release adds cannot break an operator's family.
    """

    def __init__(self) -> None:
        super().__init__()
        self._built_in: set[str] = set()
        self._custom: set[str] = set()

    def add(self, name: str, declared: T) -> T:
        """Register a declaration for the module that called this method's caller, and return it."""
        is_built_in = _is_built_in(sys._getframe(2).f_globals["__name__"])
        taken = self._built_in if is_built_in else self._custom
        if name in taken:
            raise ImproperlyConfigured(f"{name} is declared twice.")
        taken.add(name)
        if not (is_built_in and name in self._custom):
            self[name] = declared
        return declared


def register(table: dict[str, T], name: str, declared: T) -> T:
    """Add a declaration that cannot be replaced, because its name also identifies stored rows."""
    if name in table:
        raise ImproperlyConfigured(f"{name} is declared twice.")
    table[name] = declared
    return declared


def one_line(docstring: str | None) -> str:
    """Turn a function's docstring into the description that clients see."""
    if not docstring:
        raise ImproperlyConfigured("A tool, resource or prompt needs a docstring.")
    return " ".join(docstring.split())


def _is_built_in(module: str) -> bool:
    packages = ("weathermcp", *settings.BUILT_IN_FAMILIES)
    return any(f"{module}.".startswith(f"{package}.") for package in packages)
