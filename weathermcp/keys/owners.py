"""Finds the owner that a command or a call to the API names."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404

from weathermcp.keys.issuing import Unchangeable
from weathermcp.keys.models import MAX_NAME, Allowance, ApiKey, Owner


def find_owner(
    *, key: int | None = None, person: str | None = None, team: str | None = None
) -> Owner:
    """The owner that one of a key's id, a username or a team names. With none, it is everyone.

    An empty name is refused, so that an unset variable in a script does not mean everyone.
    """
    given = {"key": key, "person": person, "team": team}
    fields = [field for field, value in given.items() if value is not None]
    if len(fields) > 1:
        raise ValidationError({fields[1]: "Give only one of key, person and team."})
    if key is not None:
        if found := ApiKey.objects.filter(pk=key).first():
            return Owner.of_key(found)
        raise ValidationError({"key": "No key has that id."})
    if person is not None:
        if user := User.objects.filter(username=person.strip().replace("\0", " ")).first():
            return Owner.of_person(user.pk)
        raise ValidationError({"person": "Nobody has that username."})
    if team is None:
        return Owner(Owner.EVERYONE)
    if not (0 < len(team := team.strip()) <= MAX_NAME and team.isprintable()):
        raise ValidationError({"team": f"Give one line of text, of at most {MAX_NAME} characters."})
    return Owner.of_team(team)


def owner_of_key_or_404(id: int) -> Owner:
    return Owner.of_key(get_object_or_404(ApiKey, pk=id))


def check_changeable(owner: Owner) -> None:
    if owner.key and owner.key.revoked_at:
        raise Unchangeable(f"The key {owner.key} is revoked, and cannot be changed any more.")


def warning_about(owner: Owner) -> str:
    """Say so if the owner is a team with no members. It may be a typo, or a team yet to be made."""
    if not owner.team:
        return ""
    keys = ApiKey.objects.filter(revoked_at=None).values_list("team", flat=True)
    people = Allowance.objects.values_list("team", flat=True)
    teams = {team.casefold(): team for team in (*keys, *people) if team}
    if owner.team.casefold() in teams:
        return ""
    known = f" The teams are: {', '.join(sorted(teams.values())[:20])}." if teams else ""
    return f"No key or person is in the team {owner.team}, so check its spelling.{known}"
