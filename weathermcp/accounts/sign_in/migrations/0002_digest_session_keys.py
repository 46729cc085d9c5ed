import hashlib
from typing import Any

from django.db import migrations


def digest_session_keys(apps: Any, schema_editor: Any) -> None:
    """File each session under its key's digest. The cookies do not change, so nobody is signed out."""
    sessions = apps.get_model("sessions", "Session").objects
    for key in list(sessions.values_list("pk", flat=True)):
        digest = hashlib.sha256(key.encode()).hexdigest()[:40]
        sessions.filter(pk=key).update(session_key=digest)


class Migration(migrations.Migration):
    dependencies = [("sign_in", "0001_initial"), ("sessions", "0001_initial")]

    operations = [migrations.RunPython(digest_session_keys)]
