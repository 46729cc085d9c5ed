from tools.sports import football_data, teams
from weathermcp.family.jobs import periodic


@periodic(60)
def load_teams() -> None:
    if not football_data.missing_setting():
        teams.load_due()
