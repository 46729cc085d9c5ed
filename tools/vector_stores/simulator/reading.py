"""Gets the text out of a document."""

import html
import re
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from tools.vector_stores.documents import MAX_BYTES, TEXT_TYPES

_OFFICE_TEXT = re.compile(r"word/document\.xml|ppt/slides/slide\d+\.xml")
_WORD_RUN = re.compile(r"</?[wa]:[rt]\b[^<>]*>")  # Word splits a word into runs at will.
_TAG = re.compile(r"<[^<>]*>")


def text_of(kind: str, contents: bytes) -> str:
    """Raises ValueError, with the reason."""
    try:
        if kind in ("docx", "pptx"):
            return _without_tags(_WORD_RUN.sub("", _office_xml(contents)))
        if kind in TEXT_TYPES:
            text = contents.decode("utf-8-sig")
            return _without_tags(text) if kind == "html" else text
    except (UnicodeError, BadZipFile):
        raise ValueError("The simulator could not read the file. It needs text in UTF-8.") from None
    raise ValueError(f"The simulator does not read .{kind} files, although OpenAI does.")


def _office_xml(contents: bytes) -> str:
    xml = b""
    with ZipFile(BytesIO(contents)) as archive:
        for name in filter(_OFFICE_TEXT.fullmatch, archive.namelist()):
            xml += archive.open(name).read(4 * MAX_BYTES - len(xml))
    return xml.decode()


def _without_tags(markup: str) -> str:
    return html.unescape(_TAG.sub(" ", markup))
