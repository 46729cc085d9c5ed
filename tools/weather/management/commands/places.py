from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from tools.weather.models import NamedPlace
from tools.weather.profiles import named_places, profile, saved, spreadsheet
from tools.weather.profiles.named_places import describe
from tools.weather.profiles.saved import SavedPlace, fold
from weathermcp.family.commands import ActionCommand, add_owner_flags, owner_in

MAX_WAITS = 10  # Minutes, for the geocoder's quota.


class Command(ActionCommand):
    help = "Add, import, list or remove named places. With no owner's flag, they are everyone's."

    def add_actions(self) -> None:
        add = self.add_action("add", "Save a place under a name.", calls_upstreams=True)
        add.add_argument("name", metavar="NAME", help='What callers will say, as "Site 4".')
        add.add_argument("place", metavar="PLACE", help='As "Leeds, England" or 53.8,-1.55.')
        add.add_argument("--group", default="", help="A name for several places together.")
        add.add_argument("--elevation-m", type=int, metavar="N", help="In metres.")
        from_file = self.add_action(
            "import", "Save all the rows of a CSV file, or none.", calls_upstreams=True
        )
        from_file.add_argument(
            "file",
            type=Path,
            metavar="FILE",
            help="It has the columns name, and place or latitude and longitude. "
            "It may have group and elevation_m.",
        )
        from_file.add_argument("--dry-run", action="store_true", help="Only show the matches.")
        listing = self.add_action("list", "Show one owner's named places, or else every owner's.")
        listing.add_argument("--json", action="store_true")
        remove = self.add_action("remove", "Remove a named place.")
        remove.add_argument("name", metavar="NAME")
        for action in (add, from_file, listing, remove):
            add_owner_flags(action)

    def run_add(
        self, *, name: str, place: str, group: str, elevation_m: int | None, **options: Any
    ) -> None:
        owner = owner_in(options)
        owner.check_changeable()
        found = named_places.find(profile.of_owner(owner), place)
        new = named_places.named(name, found, group=group, elevation_m=elevation_m)
        old = saved.read(owner.pk).places.get(fold(name))
        named_places.save(owner, [new])
        self.say(f"Saved {new.name} for {owner}: {describe(new)}.")
        self.warn(_with_change(named_places.notes_on(found), old, new))
        self.warn(owner.warning())

    def run_import(self, *, file: Path, dry_run: bool, **options: Any) -> None:
        owner = owner_in(options)
        owner.check_changeable()
        try:
            with file.open("rb") as opened:
                rows, unused_columns = spreadsheet.read(owner, opened, waits=MAX_WAITS)
        except OSError as error:
            raise ValidationError(f"Cannot read {file}: {error.strerror}.") from None
        except ValidationError as error:
            first, *others = error.messages
            raise ValidationError(
                ["Nothing was saved.", first, *others] if others else f"Nothing was saved. {first}"
            ) from None
        if not dry_run:
            named_places.save(owner, [row.place for row in rows])
        lines = [
            (str(number), new.name, new.group, describe(new), _with_change(notes, old, new))
            for number, _, new, notes, old, _ in rows
        ]
        self.table([("ROW", "NAME", "GROUP", "MATCHED", "NOTES"), *lines])
        count = "1 place" if len(rows) == 1 else f"{len(rows)} places"
        self.say(f"{'Would save' if dry_run else 'Saved'} {count} for {owner}.")
        if unused_columns:
            self.warn(f"These columns were not used: {', '.join(unused_columns)}.")
        self.warn(owner.warning())

    def run_list(self, *, json: bool, **options: Any) -> None:
        owner = owner_in(options)
        rows = named_places.rows_of(owner).order_by("owner", "pk")
        if json:
            self.json(list(map(named_places.as_item, rows)))
        else:
            lines = [
                (row.name, str(row.owner), row.group, describe(SavedPlace.of(row))) for row in rows
            ]
            self.table([("NAME", "OWNER", "GROUP", "PLACE"), *lines])
        self.warn(owner.warning())

    def run_remove(self, *, name: str, **options: Any) -> None:
        owner = owner_in(options)
        if removed := named_places.remove(owner, name):
            self.say(f"Removed {removed.name} for {owner}.")
            return
        namesakes = NamedPlace.objects.filter(folded_name=fold(name))[:5]
        owners = ", ".join(str(row.owner) for row in namesakes)
        hint = f"There is one for {owners}." if owners else "`places list` shows them."
        raise ValidationError(f"No place of that name is saved for {owner}. {hint}")


def _with_change(notes: str, old: SavedPlace | None, new: SavedPlace) -> str:
    was = f"It replaces {describe(old)}." if old and describe(old) != describe(new) else ""
    return f"{notes} {was}".strip()
