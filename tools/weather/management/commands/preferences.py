from typing import Any

from django.core.management.base import CommandError

from tools.weather.profiles import named_places, preferences, values
from weathermcp.family.commands import ActionCommand, add_owner_flags, owner_in
from weathermcp.family.storage import Owner

_HELP = {
    "home": 'The place for a call that names none, as "Leeds, England" or 53.8,-1.55.',
    "units": "metric or imperial.",
    "wind_unit": "km/h, mph, m/s or kn.",
    "country": "Its name or ISO code. It decides between places of the same name.",
    "language": "The language of place names, as de or pt-BR.",
    "detail": "How many rows an answer has: summary (none), normal or full.",
}


class Command(ActionCommand):
    help = "Set or show the home, units, country, language and detail of a key or a person."

    def add_actions(self) -> None:
        change = self.add_action(
            "set", 'Change what is given. An empty value, "", removes it.', calls_upstreams=True
        )
        add_owner_flags(change, personal=True)
        for name in values.NAMES:
            change.add_argument(f"--{name.replace('_', '-')}", help=_HELP[name])
        show = self.add_action("show", "Show the preferences that are set.")
        add_owner_flags(show, personal=True)
        show.add_argument("--json", action="store_true")

    def run_set(self, **options: Any) -> None:
        texts = {name: options[name] for name in values.NAMES if options[name] is not None}
        if not texts:
            raise CommandError("Say what to change. `preferences set --help` lists the flags.")
        owner = owner_in(options)
        owner.check_changeable()
        home = preferences.change(owner, texts)
        self.show(owner)
        self.warn(named_places.notes_on(home) if home else "")

    def run_show(self, *, json: bool, **options: Any) -> None:
        owner = owner_in(options)
        if json:
            self.json(preferences.as_item(owner))
        else:
            self.show(owner)

    def show(self, owner: Owner) -> None:
        self.table((name, text or "(not set)") for name, text in preferences.of(owner).items())
