"""Which of two declarations with the same name is kept."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from weathermcp.protocol.registry import Registry


def declare_in(registry, *modules):
    """Each module declares the name `taken`, with its own name as the value."""

    def declare(value):
        registry.add("taken", value)

    for module in modules:
        exec("declare(__name__)", {"__name__": module, "declare": declare})  # noqa: S102


@pytest.mark.parametrize("ours", ["tools.news.mcp", "weathermcp.keys.scopes"])
@pytest.mark.parametrize("theirs", ["acme.mcp", "tools.newsletter.mcp", "weathermcp_extras"])
@pytest.mark.parametrize("order", [list, reversed])
def test_an_operators_declaration_replaces_ours_whichever_comes_first(ours, theirs, order):
    declare_in(registry := Registry(), *order([ours, theirs]))
    assert registry == {"taken": theirs}


@pytest.mark.parametrize(
    "modules",
    [
        ("tools.news.mcp", "tools.sports.mcp"),
        ("acme.mcp", "other.mcp"),
        ("acme.mcp", "tools.news.mcp", "other.mcp"),
        ("tools.news.mcp", "acme.mcp", "tools.sports.mcp"),
    ],
)
def test_any_other_name_that_is_declared_twice_stops_the_start(modules):
    with pytest.raises(ImproperlyConfigured, match="taken is declared twice"):
        declare_in(Registry(), *modules)
