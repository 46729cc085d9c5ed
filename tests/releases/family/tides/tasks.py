from weathermcp.family.jobs import periodic


@periodic(600)
def note_the_tide() -> None:
    print("The tide is noted.")
