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
