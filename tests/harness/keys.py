import io
import shlex

from django.core.management import call_command


def keys(line):
    """Run the `keys` command, and return what it wrote to stdout and to stderr."""
    output, remarks = io.StringIO(), io.StringIO()
    call_command("keys", *shlex.split(line), stdout=output, stderr=remarks)
    return output.getvalue(), remarks.getvalue()
