"""Settings that a tool family declares for itself, since it cannot add to `weathermcp.settings`.

Each is read from the environment and checked when it is declared, which is at the start. It then
becomes one of Django's settings, so an operator's own settings module, or a test, can override it.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from django.conf import settings

from weathermcp.core import environment, redaction

T = TypeVar("T")


@dataclass(frozen=True)
class Setting(Generic[T]):
    name: str

    @property
    def value(self) -> T:
        return cast(T, getattr(settings, self.name))


def text_setting(name: str, default: str = "") -> Setting[str]:
    return _declare(name, environment.text(name, default))


def number_setting(name: str, default: int) -> Setting[int]:
    """A whole number, from 0 up."""
    return _declare(name, environment.number(name, default, least=0))


def url_setting(name: str, default: str = "") -> Setting[str]:
    """An http or https URL. A slash at its end is dropped."""
    return _declare(name, environment.base_url(name, default))


def secret_setting(name: str) -> Setting[str]:
    """A credential, which is blanked wherever it turns up in a log line or a record."""
    declared = _declare(name, environment.header_text(name))
    redaction.add_secret(declared.value)
    return declared


def _declare(name: str, value: T) -> Setting[T]:
    if not hasattr(settings, name):
        setattr(settings, name, value)
    return Setting(name)
