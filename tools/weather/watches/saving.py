"""Makes, replaces and stops watches, and says who will hear from one."""

import math
from collections.abc import Sequence
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tools.weather.answers import wording
from tools.weather.domain.limits import Criteria, Limit
from tools.weather.domain.units import SYSTEMS
from tools.weather.models import Watch
from tools.weather.profiles import profile
from tools.weather.profiles.saved import fold
from tools.weather.watches import fetching, notices
from tools.weather.watches.checking import all_watches
from tools.weather.watches.notices import EVENT, WATCHES, Draft
from tools.weather.watches.terms import Terms
from weathermcp.family import ToolError
from weathermcp.family.notices import Notice, audience, is_worker_running, lost_access, notices_of
from weathermcp.family.storage import Owner, audit_private

MAX_WATCHES = 100  # For one owner.
MAX_ENDED = 5
NO_WORKER = "No worker is running on this server, so nothing is checked or sent until one is."


def of(owner: Owner) -> QuerySet[Watch]:
    return all_watches().filter(owner=owner).order_by("pk")


def latest_notices(watch: Watch, count: int) -> list[Notice]:
    own = notices_of(EVENT, watch.owner).filter(
        subject=watch.folded_name, time__gte=watch.created_at
    )
    return list(own.order_by("-pk")[:count])


def lately_ended(owner: Owner) -> list[str]:
    """The final notices of watches that ended in the past week, for an owner with no channel."""
    recent = notices_of(EVENT, owner).filter(time__gte=timezone.now() - timedelta(days=7))
    gone = recent.exclude(subject__in=of(owner).values("folded_name"))
    last = gone.filter(title__endswith=f": {notices.STOPPED}").order_by("-pk")[:MAX_ENDED]
    return [f"{notice.fields['watch']}: {notice.text}" for notice in last]


def check_room(owner: Owner, name: str, terms: Terms) -> None:
    """Refuse a watch that could not be kept checked. One of the same name makes way for it."""
    if reason := lost_access(Owner.objects.filter(pk=owner.pk).first() or owner, WATCHES):
        raise ToolError(f"This watch would stop at once, as {reason}.")
    others = Watch.objects.in_this_mode().exclude(owner=owner, folded_name=fold(name))
    if others.filter(owner=owner).count() >= MAX_WATCHES:
        raise ToolError(f"There are {MAX_WATCHES} watches already, which is the most. Stop one.")
    if (capacity := fetching.capacity()) is None:
        return
    stored = list(map(Terms.model_validate, others.values_list("terms", flat=True)))
    used, wanted = fetching.cost(stored), fetching.cost([*stored, terms])
    if wanted > max(capacity, used):
        raise ToolError(
            "This watch does not fit. Watches may take a quarter of Open-Meteo's free quota, which "
            f"keeps {math.floor(capacity)} places checked on this server. It needs "
            f"{round(wanted - used, 1):g} more, and there is room for "
            f"{max(0, math.floor(capacity - used))}. A limit on humidity or cloud cover adds half "
            "a place. Watch fewer places, stop another watch, or ask the admin for a paid plan."
        )


@transaction.atomic
def save(owner: Owner, key_id: int | None, name: str, terms: Terms) -> tuple[Watch, bool]:
    """Store the watch, and say whether it replaces another. `key_id` is whose usage it is."""
    Owner(Owner.EVERYONE).lock()  # All owners share the room.
    owner.lock()
    check_room(owner, name, terms)
    same_name = of(owner).filter(folded_name=fold(name))
    if (old := same_name.first()) and old.terms == terms.as_json():  # It keeps what it has told.
        same_name.update(name=name, key_id=key_id)
        return same_name.get(), True
    if old and old.terms.get("tell_team") and not terms.tell_team:
        notices.send(old, [notices.stopped(_terms(old), "its owner has replaced it")])
    same_name.delete()
    _create(owner, key_id, name, terms)
    watch = same_name.get()
    audit_private(owner, "watch_weather", {"watch": (_described(old), _described(watch))})
    return watch, old is not None


@transaction.atomic
def stop(watch: Watch, *, by_owner: bool) -> None:
    """Delete a watch, with a final notice to those who rely on it and did not stop it."""
    watch.owner.lock()
    if not Watch.objects.filter(pk=watch.pk).delete()[0]:
        return
    audit_private(watch.owner, "stop_watch", {"watch": (_described(watch), "")})
    if (terms := _terms(watch)).tell_team or not by_owner:
        reason = f"{'its owner' if by_owner else 'an admin'} has ended it"
        notices.send(watch, [notices.stopped(terms, reason)])


def erase(owner: Owner) -> None:
    """Delete an erased or deleted owner's watches. The last notice names none of their details."""
    if watches := list(of(owner)):
        tell_team = any(watch.terms.get("tell_team") for watch in watches)
        text = f"All the watches of {watches[0].owner} have stopped, as its data is erased."
        every = Watch(owner=owner, name="All watches", terms={"tell_team": tell_team})
        notices.send(every, [Draft("unchecked", "", notices.STOPPED, text)])
    Watch.objects.filter(owner=owner).delete()


def who_is_told(watches: Sequence[Watch]) -> str:
    """Say where one owner's notices go, and plainly if that is nowhere, or nothing is checking."""
    owner, tell_team = watches[0].owner, [bool(each.terms.get("tell_team")) for each in watches]
    to = audience(EVENT, owner, with_team=any(tell_team))
    failing = to.failing
    working = [each for each in to.channels if each not in failing]
    # The team's channels count for all only if every watch tells the team.
    team_only = [each for each in working if each.owner_id != owner.pk and not all(tell_team)]
    for_all = [each.name for each in working if each not in team_only]
    places = [f"the channel{'s' * (len(for_all) > 1)} {wording.listed(for_all)}"] if for_all else []
    places += [wording.counted(len(to.subscriptions), "webhook")] if to.subscriptions else []
    cause = "no channel works" if failing else "no channel is set up"
    of_which = " of a watch that does not tell the team" if team_only else ""
    nobody = (
        f"Nobody will be told{of_which}: {cause}, which an admin has to mend. Until then, notices "
        "show only in list_watches, and to a client that polls for events."
    )
    has_no_team_channel = any(tell_team) and all(each.owner_id == owner.pk for each in to.channels)
    return wording.sentences(
        "" if is_worker_running() else NO_WORKER,
        f"Notices go to {' and to '.join(places)}." if places else nobody,
        f"Those that tell the team go to {wording.listed([*map(str, team_only)])}."
        if team_only
        else "",
        f"Sending to {wording.listed([*map(str, failing)])} is failing." if failing else "",
        f"No team will be told, as {'it has no channel' if to.team else 'there is none'}."
        if has_no_team_channel
        else "",
    )


def add_sample() -> None:
    """Add a sample watch to a demo that has never had one. The simulated gusts always break it."""
    if all_watches().exists() or Notice.objects.in_this_mode().exists():
        return
    admins = User.objects.filter(is_superuser=True).order_by("pk")
    owners = (Owner.of_person(admin.pk) for admin in admins)
    owner = next((each for each in owners if not lost_access(each, WATCHES)), Owner(Owner.STDIO))
    site = profile.of_owner(Owner(Owner.EVERYONE)).locate("Leeds, England").at_height()
    criteria = Criteria([Limit.named("max_wind_gusts", 30)], SYSTEMS["metric"])
    with transaction.atomic():
        owner.lock()
        if not of(owner).exists():
            _create(owner, None, "Sample crane lift", Terms.of([site], criteria, lead_hours=96))


def _create(owner: Owner, key_id: int | None, name: str, terms: Terms) -> None:
    times = dict.fromkeys(["created_at", "looked_at", "checked_at"], timezone.now())
    Watch.objects.create(
        owner=owner,
        key_id=key_id,
        name=name,
        folded_name=fold(name),
        terms=terms.as_json(),
        **times,
    )


def _terms(watch: Watch) -> Terms:
    return Terms.model_validate(watch.terms)


def _described(watch: Watch | None) -> str:
    return f"{watch.name} ({_terms(watch).describe()})" if watch else ""
