from contextvars import ContextVar
from typing import ClassVar, Self, TypeVar

from django.conf import settings
from django.db import models

M = TypeVar("M", bound=models.Model)

# The rows that a migration copies or extends are real ones, even when a demo runs it.
is_migrating = ContextVar("is_migrating", default=False)


def is_demo() -> bool:
    return bool(settings.SIMULATOR_URL) and not is_migrating.get()


class ModeManager(models.Manager[M]):
    def in_this_mode(self) -> models.QuerySet[M]:
        """Return only the simulated rows in demo mode, and only the real ones otherwise."""
        return self.filter(simulated=is_demo())


class DemoFlagged(models.Model):
    """The base of every model whose rows `--demo` keeps apart from the real ones."""

    simulated = models.BooleanField(default=is_demo, editable=False)

    objects: ClassVar[ModeManager[Self]] = ModeManager()

    class Meta:
        abstract = True


class Lease(models.Model):
    """A lock that expires, so that a killed process blocks nobody for long."""

    name = models.CharField(max_length=200, primary_key=True)
    holder = models.CharField(max_length=32)
    expires = models.FloatField(help_text="Unix time")

    def __str__(self) -> str:
        return self.name


class Counter(models.Model):
    """A total that starts again from zero in each new window of time."""

    name = models.CharField(max_length=200, primary_key=True)
    starts = models.BigIntegerField(help_text="Unix time at which the window began")
    total = models.FloatField()

    def __str__(self) -> str:
        return self.name


class Marker(models.Model):
    """The latest occurrence of an event that every process needs to know of."""

    name = models.CharField(max_length=200, primary_key=True)
    version = models.BigIntegerField(help_text="Goes up by one at each touch")
    touched_at = models.FloatField(help_text="Unix time")

    def __str__(self) -> str:
        return self.name
