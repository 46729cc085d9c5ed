"""Checks a document that a caller sent, before anything goes to OpenAI."""

import base64
import hashlib
import re
from pathlib import PureWindowsPath
from typing import NamedTuple

from weathermcp.family import ToolError

MAX_BYTES = 5 * 2**20
# JSON may escape each character beyond ASCII, which takes up to three times as many bytes.
MAX_BODY_BYTES = 3 * MAX_BYTES + 2**20

TEXT_TYPES = (
    *("txt", "md", "html", "json", "tex"),
    *("c", "cpp", "cs", "css", "go", "java", "js", "php", "py", "rb", "sh", "ts"),
)
BINARY_TYPES = ("pdf", "doc", "docx", "pptx")

_DATA_URL = re.compile(r"data:[^,]{0,200};base64,")


class Document(NamedTuple):
    filename: str
    contents: bytes

    def digest(self) -> str:
        """A hash of the name and contents, which identifies a document that is sent again."""
        return hashlib.sha256(self.filename.encode() + b"/" + self.contents).hexdigest()


def from_text(filename: str, text: str) -> Document:
    filename, kind = _name_and_type(filename)
    if kind in BINARY_TYPES:
        raise ToolError(
            f"A .{kind} file is not text. Send its bytes in base64, "
            "or give the text a filename that ends in .txt or .md."
        )
    return _within_the_limit(filename, text.encode())


def from_base64(filename: str, encoded: str) -> Document:
    """Decode base64 that may be wrapped in lines, URL-safe, unpadded or in a data URL."""
    filename, _ = _name_and_type(filename)
    letters = "".join(encoded.split())
    if prefix := _DATA_URL.match(letters):
        letters = letters[prefix.end() :]
    try:
        contents = base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
    except ValueError:
        raise ToolError(
            "base64 is not valid base64: it may be cut short. Plain text belongs in text."
        ) from None
    return _within_the_limit(filename, contents)


def _name_and_type(filename: str) -> tuple[str, str]:
    """The name without its folders, and its extension in lower case, as OpenAI lists them."""
    path = PureWindowsPath(filename.strip().strip('"'))  # A Windows path takes both kinds of slash.
    if re.search(r"[\x00-\x1f\x7f]", path.name):
        raise ToolError("filename must be one line, with no control characters.")
    kind = path.suffix.lower().removeprefix(".")
    if kind not in (*TEXT_TYPES, *BINARY_TYPES):
        raise ToolError(
            "This type of file is not supported. filename must end in one of: "
            f"{', '.join(f'.{each}' for each in (*BINARY_TYPES, *TEXT_TYPES))}. "
            "OpenAI indexes no CSV files or spreadsheets: send such a table as .txt or .md."
        )
    stem = path.stem.replace('"', "'")  # A multipart upload would turn a quote into %22.
    return f"{stem}.{kind}", kind


def _within_the_limit(filename: str, contents: bytes) -> Document:
    if not contents:
        raise ToolError("The file is empty.")
    if len(contents) > MAX_BYTES:
        raise ToolError(
            f"The file is too large: it has {len(contents):,} bytes, and the limit is 5 MB "
            f"({MAX_BYTES:,} bytes). Split it, or upload it to OpenAI and give its file_id."
        )
    return Document(filename, contents)
