"""The `weathermcp` program, which `manage.py` runs too."""

import gc
import io
import os
import sys
from importlib import import_module

from weathermcp import __version__


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):
        print(__version__)
        return
    try:
        " ".join(sys.argv[1:]).encode()
    except UnicodeEncodeError:
        sys.exit("weathermcp: An argument is not UTF-8 text. Check the terminal's encoding.")
    _write_utf_8()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "weathermcp.settings")
    # The garbage collector would take a tenth of a start's time, and find next to nothing.
    gc.set_threshold(20_000)
    if sys.argv[1:2] == ["stdio"]:
        gc.disable()  # Until it reads its first message.
    if sys.argv[1:2] == ["serve"]:
        import_module("weathermcp.runtime.supervisor").main(sys.argv[2:])
        return
    _run_with_django()


def _write_utf_8() -> None:
    """Windows would write a pipe or a file in its code page, and double a CSV's line ends."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    os.environ["PYTHONIOENCODING"] = "utf-8:backslashreplace"  # For the processes that we start.


def _run_with_django() -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, load_command_class
    from django.db import OperationalError, ProgrammingError

    try:
        # Django would hide a bad setting behind "Unknown command".
        import_module(os.environ["DJANGO_SETTINGS_MODULE"])
        if sys.argv[1:2] == ["stdio"]:  # It sets Django up by itself, if it needs to.
            load_command_class("weathermcp.runtime", "stdio").run_from_argv(sys.argv)
        elif sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
            _print_help()
        else:
            execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(f"weathermcp: {error}")
    except (OperationalError, ProgrammingError) as error:
        from weathermcp.storage import availability

        sys.exit(f"weathermcp: {availability.explain(error)}")


def _print_help() -> None:
    """List our commands and the tool families'. Django's own list buries them among its own."""
    import django
    from django.conf import settings
    from django.core.management import get_commands, load_command_class

    django.setup()
    print("usage: weathermcp COMMAND [--help]\n")
    for name, app in sorted(get_commands().items()):
        # A family is named by its package, or by the path of its AppConfig in that package.
        is_a_family = any(f"{family}.".startswith(f"{app}.") for family in settings.TOOL_FAMILIES)
        if is_a_family or app.startswith("weathermcp."):
            print(f"  {name:15} {load_command_class(app, name).help}")
    print("\nBegin with `weathermcp serve --demo`. `weathermcp help --commands` adds Django's own.")


if __name__ == "__main__":
    main()
