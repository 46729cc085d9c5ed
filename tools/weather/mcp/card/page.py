"""Joins the card's source files into one page, because a host blocks a card's own requests."""

import json
from pathlib import Path
from string import Template
from typing import Any

import weathermcp
from tools.weather.answers import chart, nowcast, wording
from tools.weather.answers.envelope import LINKS
from tools.weather.domain import story

FOLDER = Path(__file__).parent

STYLES = ("base", "sky", "notices", "nowcast", "chart", "days", "tiles", "grid")
# The scripts are joined into one module, so each can use what the others declare. The last one
# starts the card.
SCRIPTS = (
    "elements",
    "language",
    "conditions",
    "temperatures",
    "steps",
    "chart_layout",
    "chart",
    "sky",
    "notices",
    "nowcast",
    "tiles",
    "days",
    "alternatives",
    "grid",
    "views",
    "host",
    "main",
)


def build() -> str:
    return Template(_read("page.html")).substitute(
        styles="\n".join(_read(f"styles/{name}.css") for name in STYLES),
        icons=_read("icons.svg"),
        data=json.dumps(_data(), ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        scripts="\n".join(_read(f"scripts/{name}.js") for name in SCRIPTS),
    )


def _data() -> dict[str, Any]:
    looks = json.loads(_read("conditions.json"))
    return {
        "version": weathermcp.__version__,
        "seriesKey": chart.META_KEY,
        "gridKey": chart.GRID_KEY,
        "warningsKey": chart.WARNINGS_KEY,
        "nowcastKey": nowcast.META_KEY,
        "links": LINKS,
        "realChance": story.REAL_CHANCE,
        "looks": looks,
        # An hourly row has its conditions as English text, so the card maps that back to a code.
        "codesByWording": {wording.condition(code): code for code in looks},
        "translations": {
            path.stem: json.loads(path.read_text("utf-8"))
            for path in sorted(FOLDER.glob("translations/*.json"))
        },
    }


def _read(name: str) -> str:
    return (FOLDER / name).read_text("utf-8")
