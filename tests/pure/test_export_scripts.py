"""The Python inside the bin/export-* scripts, which no linter reads and few people run."""

import ast
import re

import pytest

from tests.harness.processes import ROOT


@pytest.mark.parametrize("script", ["export-country-names", "export-towns"])
def test_what_a_script_imports_from_the_project_exists(script):
    (program,) = re.findall(r"(?s)<<'PYTHON'\n(.*)\nPYTHON\n", (ROOT / "bin" / script).read_text())
    ours = [
        node
        for node in ast.parse(program).body
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("data", "tools"))
    ]
    assert ours
    exec(compile(ast.Module(ours, []), script, "exec"), {})  # noqa: S102
