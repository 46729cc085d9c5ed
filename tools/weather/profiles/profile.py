"""A caller's profile: the preferences and names that apply to it, and the place that it means.

For each preference, the first of these that has a value wins: the call's argument, the caller's
own, the client's hint, and the server's default. Nothing here is put into a cache that callers
share, and the places that leave here for one keep their public names.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

from rapidfuzz import fuzz, process

from tools.weather import gazetteer
from tools.weather.answers.detail import DETAILS, Detail
from tools.weather.answers.errors import some_of
from tools.weather.answers.places import Site, Unused
from tools.weather.domain.location import Location, country_code_of, point_at
from tools.weather.domain.names import tidy
from tools.weather.domain.problems import Problem
from tools.weather.domain.units import System, system_of
from tools.weather.places import resolution
from tools.weather.places.ranking import NO_BIAS, Bias, countries_of
from tools.weather.places.resolution import Resolved
from tools.weather.profiles import saved, values
from tools.weather.profiles.saved import Saved, SavedPlace, fold
from tools.weather.profiles.values import Defaults
from weathermcp.family import Call
from weathermcp.family.storage import Owner

SAME_TOWN_KM = 30  # A client's town is trusted only this near to its coordinates.
MAX_SUGGESTIONS = 3

_NO_HINTS = Defaults()


@dataclass(slots=True)
class Profile:
    owners: Sequence[Saved]  # The caller's own first, then its team's, and then everyone's.
    hints: Defaults = _NO_HINTS
    is_complete: bool = True  # False if the database is down, and some of it was not in memory.
    server: Defaults = field(default_factory=values.of_server)
    call: Call | None = None  # Where a name that is not found is noted.

    # Preferences

    @property
    def own(self) -> Saved:
        return self.owners[0]

    def system(self, units: str | None, wind_unit: str | None) -> System:
        """The units for a call that gave these. Its `units` outranks a stored wind unit."""
        if units:
            return system_of(units, wind_unit)
        own, server = self.own, self.server
        wind_unit = wind_unit or own.wind_unit or server.wind_unit or None
        return system_of(own.units or server.units or "metric", wind_unit)

    def detail(self, given: str | None) -> Detail:
        return DETAILS[given or self.own.detail or self.server.detail or "normal"]

    def language(self, given: str | None) -> str | None:
        stored = self.own.language or self.hints.language or self.server.language
        return given or stored or None

    def bias(self, language: str | None) -> Bias:
        """What breaks ties for a call that gave this language.

        A home or a country from a later source counts only where it agrees with the earlier ones,
        so that a server in Leeds does not pull at a caller in Texas.
        """
        own, hints, server = self.own, self.hints, self.server
        language = self.language(language)
        if own.home:
            return Bias(own.country, own.home.location, language)
        is_hinted = bool(hints.point or hints.home)
        has_country = own.country or hints.country or server.country
        if not (is_hinted or has_country or server.home or language):
            return NO_BIAS
        home = hints.point
        if not home and (is_hinted or server.home):
            with suppress(Problem):
                home = (self._client_home() if is_hinted else self._server_home(None)).place
        bias = Bias(own.country or hints.country, home, language)._replace(
            country_source="own" if own.country else "hint",
            home_source="hint" if is_hinted else "server",
        )
        if is_hinted and not own.country:
            return bias
        home_country = country_code_of(home) if home else ""
        if bias.country:
            return bias if bias.country == home_country else bias._replace(home=None)
        # People everywhere send en-US, so that tag is no sign of a caller abroad.
        spoken_in = countries_of(language) if language != server.language else []
        if spoken_in not in ([], ["US"]) and (server.country or home_country) not in spoken_in:
            return Bias(language=language)
        return bias._replace(country=server.country, country_source="server")

    # Named places

    def named(self, text: str) -> list[SavedPlace] | SavedPlace | None:
        """The nearest owner's group or place of that name."""
        name = fold(text) if any(owner.places for owner in self.owners) else ""
        for owner in self.owners:
            if found := owner.places.get(name) or owner.groups.get(name):
                return found
        return None

    def without_groups(self, texts: Sequence[str]) -> list[str | SavedPlace]:
        """Replace each saved name by its place, and each group's by those not yet in the list."""
        named = [self.named(text) or text for text in texts]
        listed: list[str | SavedPlace] = []
        for each in named:
            if isinstance(each, list):
                listed += [place for place in each if place not in named and place not in listed]
            else:
                listed.append(each)
        return listed

    @property
    def places(self) -> list[SavedPlace]:
        """All the named places that the caller can use, the nearest owner's first."""
        listed: dict[str, SavedPlace] = {}
        for owner in self.owners:
            listed |= {name: place for name, place in owner.places.items() if name not in listed}
        return list(listed.values())

    # Finding the place

    def locate(
        self,
        city: str | None,
        latitude: float | None = None,
        longitude: float | None = None,
        language: str | None = None,
    ) -> Site:
        """The place that a call means. With neither a name nor a point, that is the home."""
        language, text = self.language(language), tidy(city or "")
        if text:
            return self._known(text, language) or self._searched(text, language)
        if latitude is None and longitude is None:
            return self._home(language)
        if latitude is None or longitude is None:
            raise Problem("point_incomplete")
        return self._site(Resolved(point_at(latitude, longitude)), language)

    def locate_all(
        self, places: Sequence[str | SavedPlace], language: str | None
    ) -> list[Site | Problem]:
        """The sites of a list from `without_groups`. Each is evidence for what the others mean."""
        language = self.language(language)
        found: dict[int, Site | Problem] = {}
        texts: dict[int, str] = {}
        for at, place in enumerate(places):
            if isinstance(place, SavedPlace):
                found[at] = self._saved_site(place, language)
            elif saved.is_personal(place):
                found[at] = self.missed(place, Problem("name_not_saved"))
            elif saved.means_home(place):
                try:
                    found[at] = self._home(language)
                except Problem as problem:
                    found[at] = problem
            else:
                texts[at] = place
        listed = tuple(each.place for each in found.values() if isinstance(each, Site))
        bias = self.bias(language)._replace(listed=listed)
        results = resolution.resolve_all(list(texts.values()), language, bias)
        for (at, text), result in zip(texts.items(), results, strict=True):
            if isinstance(result, Problem):
                found[at] = self.missed(text, result)
            else:
                found[at] = self._site(result, language)
        return [found[at] for at in range(len(places))]

    def _known(self, text: str, language: str | None) -> Site | None:
        """The named place or the home that the text stands for, if it does."""
        named = self.named(text)
        if isinstance(named, list):
            names = some_of([place.name for place in named])
            raise Problem("group_for_a_place", count=len(named), names=names)
        if named:
            return self._saved_site(named, language)
        return self._home(language) if saved.means_home(text) else None

    def _searched(self, text: str, language: str | None) -> Site:
        try:
            if saved.is_personal(text):
                raise Problem("name_not_saved")
            return self._site(resolution.resolve(text, language, self.bias(language)), language)
        except Problem as problem:
            raise self.missed(text, problem) from None

    def missed(self, text: str, problem: Problem) -> Problem:
        """Note a name that was not found, and add the caller's own that it may be a typo for."""
        is_unknown = problem.code in ("place_not_found", "name_not_saved")
        if is_unknown and not self.is_complete:
            return Problem("profile_unavailable")
        if is_unknown and self.call:
            offers = cast(Sequence[Location], problem.facts.get("suggestions", ()))
            self.call.note_missed(tidy(text), *((offers[0].id, offers[0].label) if offers else ()))
        names = {name: each.name for owner in self.owners for name, each in owner.places.items()}
        alike = process.extract(
            fold(text), list(names), scorer=fuzz.ratio, limit=MAX_SUGGESTIONS, score_cutoff=75
        )
        problem.facts["named_places"] = [names[name] for name, _, _ in alike]
        if problem.code == "name_not_saved" and not alike:  # "work" may be saved as "the office".
            problem.facts["named_places"] = list(names.values())
        return problem

    def _home(self, language: str | None) -> Site:
        if self.own.home:
            return self._saved_site(self.own.home, language)._replace(home_of="own")
        if not self.is_complete:  # The caller may have a home, so nobody else's will do.
            raise Problem("profile_unavailable")
        if self.hints.home or self.hints.point:
            return self._site(self._client_home(), language)._replace(home_of="hint")
        if self.server.home:
            return self._server_home(language)._replace(home_of="server")
        raise Problem("place_required")

    def _client_home(self) -> Resolved:
        """The client's town if it can be found, since an answer can name it, and else its point."""
        hints = self.hints
        # A client's region may be a code or a name that we do not know.
        town = hints.home.rpartition(", ")[0] or hints.home
        # A bias never beats a far better known namesake, so the country is written out last.
        country = town and gazetteer.country_name(hints.country)
        texts = (hints.home, town, country and f"{town}, {country}")
        bias = Bias(hints.country, hints.point, country_source="hint", home_source="hint")
        for text in dict.fromkeys(filter(None, texts)):
            with suppress(Problem):
                found = resolution.resolve(text, bias=bias)
                if _fits(found.place, hints):
                    return Resolved(found.place) if hints.point else found
        if hints.point:
            return Resolved(hints.point)
        raise Problem("place_required")

    def _server_home(self, language: str | None) -> Site:
        server = self.server
        if named := self.owners[-1].places.get(fold(server.home)):
            return self._saved_site(named, language)
        bias = Bias(server.country, country_source="server")
        try:
            found = resolution.resolve(server.home, bias=bias)
        except Problem as problem:
            is_down = problem.code == "place_search_down"
            raise (problem if is_down else Problem("default_home_not_found")) from None
        return self._site(found, language)

    def _saved_site(self, place: SavedPlace, language: str | None) -> Site:
        site = self._site(Resolved(place.location), language)
        return site._replace(saved_as=place.name, saved_elevation_m=place.elevation_m)

    def _site(self, resolved: Resolved, language: str | None) -> Site:
        unused: tuple[Unused, ...] = () if self.is_complete else ("profile",)
        return Site(resolved, resolved.place, unused, language)


def of(call: Call) -> Profile:
    """The profile as it was when the call first needed it."""
    # The call keeps only the parts, since a profile refers to it and the two would form a cycle.
    if Profile not in call.state:
        owners = [saved.cached(each) for each in Owner.ids_for(call.caller)]
        has_hints = not call.meta.keys().isdisjoint(values.HINTS)
        hints = values.of_client(call.meta) if has_hints else _NO_HINTS
        found = [each or Saved() for each in owners]
        call.state[Profile] = found, hints, all(owners), values.of_server()
    owners_saved, hints, is_complete, server = call.state[Profile]
    return Profile(owners_saved, hints, is_complete, server, call)


def of_owner(owner: Owner) -> Profile:
    """The profile with which that owner's own calls would be answered."""
    return Profile([saved.cached(each) or Saved() for each in owner.ids])


def _fits(place: Location, hints: Defaults) -> bool:
    if hints.point:
        return place.km_from(hints.point) <= SAME_TOWN_KM
    return hints.country in ("", place.country_code)
