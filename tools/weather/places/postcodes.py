"""Finds a postcode in what the caller wrote."""

import re

# In each form the group is the half that GeoNames lists, where it does not list the whole.
_FORMS = (
    r"([A-Z][0-9][A-Z]) ?[0-9][A-Z][0-9]",  # M5V 3L9
    r"([A-Z][0-9][0-9W]) ?[A-Z][A-Z0-9]{3}",  # D02 X285
    r"([A-Z]{1,2}[0-9][A-Z0-9]?)(?: ?[0-9][A-Z]{2})?",  # SW1A 1AA. Its half begins those above.
    r"([0-9]{4}) ?[A-Z]{2}",  # 1012 AB
    r"([0-9]{2,5})-[0-9]{3,4}",  # 10001-1234
    r"([0-9]{3} [0-9]{2})",  # 114 55
    r"([0-9]{4,7})",
)
_POSTCODE = re.compile("|".join(_FORMS), re.IGNORECASE)
_IN_TEXT = re.compile(rf"(?<![^\s,])(?:{'|'.join(_FORMS)})(?![^\s,])", re.IGNORECASE)


def split(text: str) -> tuple[str, str]:
    """The text without its last postcode, and that postcode. It is "" if there is none."""
    found = list(_IN_TEXT.finditer(text))
    if not found:
        return text, ""
    return f"{text[: found[-1].start()]},{text[found[-1].end() :]}", found[-1][0]


def forms(text: str) -> list[str]:
    """A postcode and then its first half; nothing if the text is not a postcode."""
    postcode = _POSTCODE.fullmatch(text)
    return list(dict.fromkeys([text, *filter(None, postcode.groups())])) if postcode else []
