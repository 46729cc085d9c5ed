"""Holds an answer to its tool's output schemas, since nothing validates its rows at run time.

It reads the few keywords that our schemas have by itself, because jsonschema is too slow to run on
every answer of every test.
"""

from functools import cache

from weathermcp.protocol.calls import Caller
from weathermcp.protocol.tools import TOOLS, listings_for

KEYWORDS = {"type", "enum", "properties", "required", "additionalProperties", "items"}
KEYWORDS |= {"default", "description"}  # These demand nothing.
TYPES = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
}


def check_answer(tool, answer):
    """A weather tool's answer must fit its full schema, and the one that is listed."""
    name = TOOLS[tool].name
    if listed := _listed_for_a_weather_key().get(name):
        check(answer, TOOLS[name].listing["outputSchema"], name)
        check(answer, listed, name)


def check(value, schema, path):
    """Stricter than JSON Schema: an object has no further fields unless its schema says so."""
    if schema is True:
        return
    assert schema.keys() <= KEYWORDS, f"{path}: a keyword that is not checked"
    assert type(value) in TYPES[schema["type"]], f"{path}: {value!r} is no {schema['type']}"
    assert "enum" not in schema or value in schema["enum"], f"{path}: {value!r} is no choice"
    if isinstance(value, list):
        for item in value:
            check(item, schema["items"], f"{path}[]")
    elif isinstance(value, dict):
        for name in schema.get("required", ()):
            assert name in value, f"{path}/{name} is missing"
        for name, item in value.items():
            declared = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
            assert declared, f"{path}/{name} is not declared"
            check(item, declared, f"{path}/{name}")


@cache
def _listed_for_a_weather_key():
    listings = listings_for(Caller("weather key", frozenset({"weather"})))
    return {each["name"]: each["outputSchema"] for each in listings}
