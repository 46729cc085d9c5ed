"""The names are model-written, in the style of football-data.org's."""

import pytest

from tools.sports import names

TEAMS = [
    names.Team(id=number, name=name, short_name=short_name, code="")
    for number, (name, short_name) in enumerate(
        [
            *(("Queens Park Rangers FC", "QPR"), ("Leeds United FC", "Leeds United")),
            *(("Manchester United FC", "Man United"), ("Aston Villa FC", "Aston Villa")),
            *(("FC Barcelona", "Barça"), ("RCD Espanyol de Barcelona", "Espanyol")),
            *(("Club Atlético de Madrid", "Atleti"), ("Deportivo Alavés", "Alavés")),
            *(("Real Sociedad de Fútbol", "Real Sociedad"), ("Athletic Club", "Athletic")),
            *(("FC Internazionale Milano", "Inter"), ("AC Milan", "Milan"), ("PSV", "PSV")),
            *(("Paris Saint-Germain FC", "PSG"), ("Racing Club de Lens", "RC Lens")),
            *(
                ("Sport Lisboa e Benfica", "SL Benfica"),
                ("Sporting Clube de Portugal", "Sporting CP"),
            ),
            *(("1. FC Köln", "1. FC Köln"), ("Hamburger SV", "HSV"), ("RB Leipzig", "RB Leipzig")),
            *(("Northern Ireland", "N. Ireland"), ("Congo DR", "Congo DR"), ("England", "England")),
        ]
    )
]


@pytest.mark.parametrize(
    ("typed", "short_name"),
    [
        *(("Leeds", "Leeds United"), ("Man Utd", "Man United"), ("Villa", "Aston Villa")),
        *(("Barcelona", "Barça"), ("Atletico", "Atleti"), ("Sociedad", "Real Sociedad")),
        *(("Bilbao", "Athletic"), ("FC Inter Milan", "Inter"), ("Milan", "Milan")),
        *(("PSV Eindhoven", "PSV"), ("Paris SG", "PSG"), ("Benfica", "SL Benfica")),
        *(("Sporting Lisbon", "Sporting CP"), ("Cologne", "1. FC Köln"), ("Hamburg", "HSV")),
        *(("Leipzig", "RB Leipzig"), ("England national team", "England")),
    ],
)
def test_a_common_form_finds_its_team(typed, short_name):
    assert [team.short_name for team in names.candidates(typed, TEAMS).best] == [short_name]


@pytest.mark.parametrize(
    "typed",
    [
        "Rangers FC",
        "Ireland",
        "Congo",
        "Deportivo",
        "Racing Club",
        "Lisbon",
        "Inter Miami",
        "Barcelona SC",
    ],
)
def test_another_teams_name_only_gets_a_suggestion(typed):
    assert names.candidates(typed, TEAMS).best == []
    assert names.nearest(typed, TEAMS)


NATIONS = {
    "Turkey": ["Türkiye", "Turkiye", "Türkei", "Турция", "Türkiye national football team"],
    "Ivory Coast": ["Côte d'Ivoire", "Cote d’Ivoire", "Costa de Marfil"],
    "Cape Verde Islands": ["Cabo Verde", "Cape Verde", "Kap Verde"],
    "Korea Republic": ["South Korea", "Republic of Korea", "대한민국"],
    "Korea DPR": ["North Korea"],
    "Iran": ["IR Iran", "ایران"],
    "Congo DR": ["Democratic Republic of the Congo", "DRC", "Congo-Kinshasa"],
    "Bosnia-Herzegovina": ["Bosna i Hercegovina", "Bosnia & Herzegovina"],
    "United States": ["USA", "US", "U.S.A.", "Estados Unidos"],
    "Netherlands": ["Holland", "the Netherlands", "Pays-Bas"],
    "Czechia": ["Czech Republic", "Česko"],
    "Germany": ["Deutschland", "ドイツ"],
    "Austria": ["Österreich", "Oesterreich"],
    "Scotland": ["Écosse", "Escocia"],
    "Wales": ["Cymru"],
    "Republic of Ireland": ["Ireland", "Éire"],
    "Northern Ireland": ["Nordirland"],
    "Guinea-Bissau": ["Guiné-Bissau"],
    "AS Monaco FC": ["Monaco"],
}
NATIONAL_TEAMS = [
    names.Team(id=number, name=name, short_name=name, code="")
    for number, name in enumerate(NATIONS)
]


@pytest.mark.parametrize("team", NATIONS)
def test_a_national_team_is_found_by_any_name_of_its_country(team):
    for typed in NATIONS[team]:
        found = names.candidates(typed, NATIONAL_TEAMS)
        assert ([each.name for each in found.best], found.is_exact) == ([team], True), typed


@pytest.mark.parametrize("typed", ["Guinea", "Congo", "Australia", "United Kingdom"])
def test_a_country_is_never_given_another_countrys_team(typed):
    assert names.candidates(typed, NATIONAL_TEAMS).best == []
