"""Keeps out what works on Linux and fails on Windows or macOS. bin/check-windows runs the rest."""

import ast
import io
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.contrib.auth.models import Group
from django.core import serializers
from django.core.exceptions import ImproperlyConfigured

from tests.harness.processes import PROGRAM, ROOT, environment
from weathermcp.core import data_folder
from weathermcp.runtime import GRACE_SECONDS

pytestmark = pytest.mark.once

SOURCES = [path for package in ("weathermcp", "tools") for path in (ROOT / package).rglob("*.py")]
# The folders whose code handles the archive's dates, which go back to 1940.
READS_THE_PAST = re.compile(r"tools/weather/(domain|answers|mcp|sources/open_meteo)/")
# The position of `encoding` among the arguments of each function that can open a text file.
ENCODING_AT = {"read_text": 0, "write_text": 1, "open": 3, "fdopen": 3}
POSIX_ONLY = re.compile(
    r"os\.(\w*fork|killpg|get\w*[ug]id|setsid|uname|nice|statvfs|getloadavg|pread|O_NONBLOCK)"
    r"|signal\.(SIG(HUP|KILL|QUIT|ALRM|CHLD|PIPE|USR.)|alarm|setitimer|pthread_\w+)"
    r"|socket\.(AF_UNIX|SO_REUSEPORT)|select\.e?poll|time\.tzset"
    r"|(import|from) (fcntl|grp|pwd|resource|termios)\b.*"
)


def unguarded(node):
    """Walk the tree, but leave out each function or `if` that looks at `sys.platform`."""
    if not (isinstance(node, ast.FunctionDef | ast.If) and "sys.platform" in ast.unparse(node)):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from unguarded(child)


def faults_in(source, path):
    tree = ast.parse(source)
    for node in unguarded(tree) if POSIX_ONLY.search(source) else ():
        is_name = isinstance(node, ast.Attribute | ast.Import | ast.ImportFrom)
        if is_name and POSIX_ONLY.fullmatch(ast.unparse(node)):
            yield node.lineno, "Windows lacks it. Look at sys.platform first."
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and re.search(r"%[-_^][dmHIjMSab]", str(node.value)):
            yield node.lineno, "Windows' strftime has no such flag."
        if not isinstance(node, ast.Call):
            continue
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if name in ("fromtimestamp", "gmtime") and READS_THE_PAST.match(path):
            yield node.lineno, "It fails on Windows before 1970. Use clock.local."
        if name in ENCODING_AT and opens_text(node, name):
            named = {keyword.arg for keyword in node.keywords}
            if "encoding" not in named and len(node.args) <= ENCODING_AT[name]:
                yield node.lineno, "Name the encoding, which is not UTF-8 on Windows."


def opens_text(call, name):
    modes = [each.value for each in call.args if isinstance(each, ast.Constant)]
    modes = [mode for mode in modes if re.fullmatch(r"[rwaxbt+]+", str(mode))]
    if name == "open" and isinstance(call.func, ast.Attribute) and not modes:
        return False  # It may be an archive or a pool.
    return name.endswith("_text") or not any("b" in mode for mode in modes)


@pytest.mark.parametrize(
    "line",
    [
        "import fcntl",
        "os.register_at_fork(after_in_child=restart)",
        "print(sys.platform); signal.SIGKILL",
        "path.read_text()",
        "path.write_text(text)",
        "path.open('w')",
        "open(path)",
        "f'{day:%-d}'",
        "datetime.fromtimestamp(instant, UTC)",
    ],
)
def test_each_kind_of_fault_is_seen(line):
    assert list(faults_in(line, "tools/weather/domain/clock.py"))


def test_the_source_has_none_of_those_faults():
    faults = [
        f"{name}:{line}: {advice}"
        for path in SOURCES
        for name in [path.relative_to(ROOT).as_posix()]
        for line, advice in faults_in(path.read_text("utf-8"), name)
    ]
    assert not faults


def test_every_file_can_be_checked_out_on_windows_and_macos():
    folders = ("weathermcp", "tools", "templates", "tests", "docs", "bin", "data", "deploy")
    paths = [path.relative_to(ROOT) for name in folders for path in (ROOT / name).rglob("*")]
    refused = re.compile(r'[<>:"|?*\\]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)
    assert not [path for path in paths if refused.search(path.name) or (ROOT / path).is_symlink()]
    assert len({str(path).lower() for path in paths}) == len(paths)


@pytest.mark.drill
def test_output_is_utf_8_whatever_the_systems_encoding(mcp):
    mcp.answer("get_weather", city="Łódź")
    command = [*PROGRAM, "history", "export"]
    exported = subprocess.check_output(command, env=environment(PYTHONIOENCODING="cp1252"))
    assert json.loads(exported.decode())["arguments"] == {"city": "Łódź"}


@pytest.mark.drill
def test_serve_works_where_it_cannot_fork(serve, make_key):
    """macOS, Windows and Python 3.14 start each web process as a new program."""
    spawning = "import multiprocessing; multiprocessing.set_start_method('spawn')"
    program = [sys.executable, "-c", f"{spawning}; import weathermcp.__main__ as m; m.main()"]
    server = serve("--demo", "--only", "web", program=program, cwd=ROOT).ready()
    assert server.client(make_key()).answer("get_weather", city="Leeds")["place"]["name"] == "Leeds"
    server.process.terminate()
    assert server.process.wait(GRACE_SECONDS - 2) == 0  # After the grace, a hung child is killed.


def test_a_dump_can_be_loaded_whatever_the_systems_encoding():
    file = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    serializers.serialize("jsonl", [Group.objects.create(name="Łódź café")], stream=file)
    (loaded,) = serializers.deserialize("jsonl", file.buffer.getvalue())
    assert loaded.object.name == "Łódź café"


def test_starts_at_the_same_moment_agree_on_the_secret(tmp_path, monkeypatch):
    monkeypatch.setattr(data_folder, "_new_secret_files", [])
    with ThreadPoolExecutor(8) as pool:
        (secret,) = set(pool.map(data_folder.stored_secret, [tmp_path] * 8))
    assert len(secret) > 50
    assert list(tmp_path.iterdir()) == [tmp_path / "secret-key"]


def test_a_disk_with_no_hard_links_is_named(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    with pytest.raises(ImproperlyConfigured, match=r"not permitted\. Set SECRET_KEY"):
        data_folder.stored_secret(tmp_path)
    assert not list(tmp_path.iterdir())
