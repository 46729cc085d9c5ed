"""Declarations whose hints are postponed, and so are only text until they are looked up."""

from __future__ import annotations

from weathermcp import family
from weathermcp.protocol.calls import call_parameters


class Call(family.Arguments):
    """An operator's own class, which happens to have the name of ours."""


def test_only_our_own_call_is_passed():
    def ring(arguments: Call, context: family.Call): ...

    def read(number: NotImported): ...  # noqa: F821

    assert (call_parameters(ring), call_parameters(read)) == (("context",), ())
