from tools.vector_stores import adding, client
from weathermcp.family.jobs import periodic


@periodic(600)
def tidy_uploads() -> None:
    adding.forget_old_uploads()
    if not client.missing_setting():
        adding.remove_strays()
