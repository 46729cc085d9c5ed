"""Rules about the source that import-linter cannot hold."""

import re
from collections import defaultdict
from typing import get_args

from tests.harness.processes import ROOT
from tools.weather.answers import errors
from tools.weather.domain.problems import Code

SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for package in ("weathermcp", "tools")
    for path in (ROOT / package).rglob("*.py")
}


def files_with(pattern):
    return {name for name, text in SOURCES.items() if re.search(pattern, text)}


def test_a_class_name_means_one_thing():
    homes = defaultdict(list)
    for path, text in SOURCES.items():
        for name in re.findall(r"^class ([A-Z]\w+)", text, re.MULTILINE):
            homes[name].append(path)
    repeated = {name for name, paths in homes.items() if len(paths) > 1}
    assert repeated == {"Command", "DatabaseWrapper", "Migration"}  # Django looks for these.


def test_one_module_starts_the_threads_that_may_use_the_database():
    assert files_with(r"threading\.Thread\(|ThreadPoolExecutor") == {
        "weathermcp/storage/threads.py",
        "weathermcp/core/logs.py",  # It lies below `storage`, and uses no database.
    }


def test_raw_sql_stays_where_the_orm_cannot_do_the_job():
    assert files_with(r"\.cursor\(\)|storage\.statements|import .*\bstatements\b|bulk\.insert") == {
        *(
            f"weathermcp/storage/{name}.py"
            for name in (
                "bulk",
                "counters",
                "leases",
                "planning",
                "schema",
                "statements",
            )
        ),
        *(f"weathermcp/history/{name}.py" for name in ("recording", "search", "spool", "usage")),
        "weathermcp/keys/limits.py",
    }


def test_every_problem_has_its_words():
    assert set(errors.MESSAGES) == set(get_args(Code))
