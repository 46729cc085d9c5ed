from tools.vector_stores import client, uploads
from weathermcp.family.jobs import periodic


@periodic(600)
def tidy_uploads() -> None:
    uploads.forget_old_uploads()
    if not client.missing_setting():
        uploads.remove_orphans()
