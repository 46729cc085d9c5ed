"""A script that prints, as JSON, what the weathermcp of the Python that runs it declares.

A release's own venv runs it too, so it imports nothing from the tests. Arguments of any kind are
put as JSON Schema, so that one comparison serves tools, commands and functions.
"""

import argparse
import dataclasses
import inspect
import json
import os
import sys
from importlib import import_module
from unittest.mock import patch

import django
from django.apps import apps
from django.conf import settings
from django.core import management
from django.urls import URLResolver, get_resolver

# None stands for all that the module exports. A module that a version lacks is left out.
PUBLIC = {
    "weathermcp.family": None,
    **{
        f"weathermcp.family.{part}": None
        for part in (
            *("upstream", "datasets", "jobs", "console", "simulation", "testing"),
            *("commands", "notices", "storage"),
        )
    },
    "weathermcp.celery": ["app"],
    "weathermcp.wsgi": ["application"],
}


def is_ours(module):
    return module.partition(".")[0] in ("weathermcp", "tools")


def start_and_list_settings():
    """The variables that are read while the program starts, with the defaults that are numbers."""
    names, read = set(), type(os.environ).__getitem__

    def noting(environ, name):
        names.add(name)
        return read(environ, name)

    with patch.object(type(os.environ), "__getitem__", noting):
        django.setup()
    values = {name: getattr(settings, name, None) for name in sorted(names)}
    return {
        name: {"default": value} if type(value) is int else {} for name, value in values.items()
    }


def commands():
    for name, app in sorted(management.get_commands().items()):
        if is_ours(app):
            command = management.load_command_class(app, name)
            parser = management.CommandParser(add_help=False)
            command.add_arguments(parser)
            yield name, flags(parser)


def flags(parser):
    schema = {"properties": {}, "required": [], "positional": []}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            schema["properties"] |= {name: flags(each) for name, each in action.choices.items()}
            continue
        if isinstance(action, argparse._HelpAction):
            continue
        flag = {"enum": list(action.choices)} if action.choices else {}
        flag |= {"type": "switch"} if action.nargs == 0 else {}
        flag |= {"default": action.default} if type(action.default) in (int, str) else {}
        names = action.option_strings or [action.dest]
        schema["properties"] |= dict.fromkeys(names, flag)
        schema["required"] += names if action.required else []
        schema["positional"] += [] if action.option_strings else names
    return schema


def public_names():
    for path, names in PUBLIC.items():
        try:
            module = import_module(path)
        except ModuleNotFoundError:
            continue
        for name in names or module.__all__:
            if hasattr(module, name):
                yield f"{path}.{name}", getattr(module, name)


def parameters(thing):
    try:
        is_callable = inspect.isfunction(thing) or inspect.isclass(thing)
        every = inspect.signature(thing).parameters.values() if is_callable else ()
    except ValueError:  # An exception that takes what its built-in base does.
        every = ()
    named = [each for each in every if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return {
        "properties": {each.name: {} for each in named},
        "required": [each.name for each in named if each.default is each.empty],
        "positional": [each.name for each in named if each.kind != each.KEYWORD_ONLY],
    }


def members(kind):
    """A class's own public attributes, and the errors that it can be caught as."""
    ours = [base for base in kind.__mro__ if is_ours(base.__module__)]
    names = {name for base in ours for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    if issubclass(kind, Exception):
        names |= {f"is {base.__name__}" for base in ours[1:]}
    return sorted(name for name in names if not name.startswith("_"))


def plain_routes(patterns, prefix="/"):
    for each in patterns:
        route = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from plain_routes(each.url_patterns, route)
        elif not set(route) & set("<(^"):
            yield route


def results():
    """Each tool's output schema in full. `tools/list` leaves out the fields that tools repeat."""
    tools = import_module("weathermcp.protocol.tools").TOOLS
    return {name: tool.listing.get("outputSchema", {}) for name, tool in tools.items()}


def describe():
    read_settings = start_and_list_settings()
    public = dict(public_names())
    models = apps.get_models(include_auto_created=True)
    return {
        "settings": read_settings,
        "results": results(),
        "commands": dict(commands()),
        "imports": {name: parameters(thing) for name, thing in public.items()},
        "members": {name: members(kind) for name, kind in public.items() if inspect.isclass(kind)},
        "routes": sorted(set(plain_routes(get_resolver().url_patterns))),
        "columns": {
            model._meta.db_table: {
                field.column: "optional" if field.null else "required"
                for field in model._meta.concrete_fields
            }
            for model in models
            if model._meta.managed
        },
    }


if __name__ == "__main__":
    json.dump(describe(), sys.stdout)
