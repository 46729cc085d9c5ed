"""Ids go into URLs, so their patterns admit nothing that could alter one."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationInfo

STORE_ID = r"^vs_[A-Za-z0-9_-]+$"
FILE_ID = r"^file[-_][A-Za-z0-9_-]+$"


def _advising(pattern: str, advice: str) -> BeforeValidator:
    """Callers send a name in place of an id, and the pattern would not tell them what to do."""

    def check(value: Any, info: ValidationInfo) -> Any:
        if not re.fullmatch(pattern, str(value)):
            raise ValueError(f"Invalid {info.field_name}: {advice}")
        return value

    return BeforeValidator(check)


StoreId = Annotated[
    str,
    Field(pattern=STORE_ID, max_length=128),
    _advising(STORE_ID, "give an id that begins with vs_, as vector-store-list shows them."),
]
FileId = Annotated[
    str,
    Field(pattern=FILE_ID, max_length=128),
    _advising(FILE_ID, "give an id that begins with file-, as vector-store-file-list shows them."),
]
