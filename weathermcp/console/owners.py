"""How the console names an owner, and its menu of owners."""

from typing import Any

from django import forms

from weathermcp.keys.models import Owner

_GROUPS = {"team": "Teams", "key": "Keys", "person": "People"}


def owner_label(owner: Owner) -> str:
    labels = {Owner.EVERYONE: "Everyone", Owner.STDIO: "stdio"}
    return labels.get(owner.id) or f"{owner.kind.capitalize()} {owner.name}"


class OwnerField(forms.ChoiceField):
    """A menu of owners by kind. None is chosen at first, so that nothing is shared by mistake."""

    def __init__(self, owners: list[Owner], **kwargs: Any) -> None:
        owners = [owner for owner in owners if not owner.is_revoked]
        self.owners = {owner.id: owner for owner in owners}
        choices: list[Any] = [("", "Choose…")]
        choices += [(each.id, owner_label(each)) for each in owners if each.kind not in _GROUPS]
        for kind, label in _GROUPS.items():
            if group := [(each.id, owner_label(each)) for each in owners if each.kind == kind]:
                choices.append((label, group))
        super().__init__(choices=choices, **kwargs)

    def clean(self, value: Any) -> Owner:
        return self.owners[super().clean(value)]
