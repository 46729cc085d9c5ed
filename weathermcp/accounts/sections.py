"""Sections that a tool family adds to a person's own page, or to a key's page in the console.

A section is a card with one form. The page supplies the `<form>`, its CSRF token and its heading,
and passes a POST only to the section that it came from. The section's view supplies the rest:

    @person_section("Home harbour")
    def home_harbour(request, person):
        form = HarbourForm(request.POST or None, prefix="harbour")
        if form.is_valid():
            ...
            return redirect(request.path)
        return render_to_string("acme/harbour.html", {"form": form}, request)
"""

import copy
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.datastructures import MultiValueDict

from weathermcp.keys.models import ApiKey

# The hidden input that says which section's form was posted. See accounts/sections.html.
SECTION_INPUT = "_section"

Owner = TypeVar("Owner")
# It returns the section's HTML, or None to be left out. After a POST it may return a redirect.
SectionView = Callable[[HttpRequest, Owner], str | HttpResponse | None]


class Section(NamedTuple):
    name: str
    title: str
    content: str
    was_posted: bool


class Sections(Generic[Owner]):
    """The sections of one kind of page, in the order in which they were registered."""

    def __init__(self) -> None:
        self.views: dict[str, tuple[str, SectionView[Owner]]] = {}

    def register(self, title: str) -> Callable[[SectionView[Owner]], SectionView[Owner]]:
        def add(view: SectionView[Owner]) -> SectionView[Owner]:
            self.views[f"{view.__module__}.{view.__qualname__}"] = (title, view)
            return view

        return add

    def render(self, request: HttpRequest, owner: Owner) -> list[Section] | HttpResponse:
        """Return the sections to show, or the response with which the posted one has answered.

        The caller has checked that the user may see this owner, and for a POST, change it.
        """
        posted = request.POST.get(SECTION_INPUT) if request.method == "POST" else None
        if request.method == "POST" and posted not in self.views:
            raise BadRequest("The page has no such section.")
        sections = []
        for name, (title, view) in self.views.items():
            result = view(request if name == posted else as_get(request), owner)
            if isinstance(result, str):
                sections.append(Section(name, title, result, name == posted))
            elif result is not None:
                if name != posted:
                    raise TypeError(f"{name} must return HTML, as from render_to_string, or None.")
                return result
        return sections


def as_get(request: HttpRequest) -> HttpRequest:
    """Return a copy of the request with nothing posted, so that other forms stay unbound."""
    copied = copy.copy(request)
    vars(copied).update(method="GET", _post=QueryDict(), _files=MultiValueDict())
    return copied


KEY_SECTIONS = Sections[ApiKey]()
PERSON_SECTIONS = Sections[User]()
key_section = KEY_SECTIONS.register
person_section = PERSON_SECTIONS.register
