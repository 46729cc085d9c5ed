"""The suite fixes these names. They are declared through the public API, like any tool family."""

import base64
import io
import json
import struct
import wave
import zlib
from typing import Literal

from pydantic import BaseModel, ConfigDict

from weathermcp.family import Arguments, ToolError, prompt, resource, scope, tool

SUITE = scope("conformance", "Use the conformance suite's fixtures")


def one_pixel_png():
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(b"\0\x80"), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def silent_wav():
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16))
    return file.getvalue()


def text(words):
    return {"type": "text", "text": words}


def media(mime_type, data):
    kind = mime_type.partition("/")[0]
    return {"type": kind, "mimeType": mime_type, "data": base64.b64encode(data).decode()}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Fog."}}


@tool(scope=SUITE, title="Text")
def test_simple_text(arguments: Arguments) -> list:
    """Gives one text block."""
    return [text("Sunny.")]


@tool(scope=SUITE, title="Image")
def test_image_content(arguments: Arguments) -> list:
    """Gives one image."""
    return [media("image/png", one_pixel_png())]


@tool(scope=SUITE, title="Audio")
def test_audio_content(arguments: Arguments) -> list:
    """Gives one sound."""
    return [media("audio/wav", silent_wav())]


@tool(scope=SUITE, title="Resource")
def test_embedded_resource(arguments: Arguments) -> list:
    """Gives one embedded resource."""
    return [embedded("test://embedded-resource")]


@tool(scope=SUITE, title="Mixed")
def test_multiple_content_types(arguments: Arguments) -> list:
    """Gives text, an image and a resource together."""
    return [text("Sunny."), media("image/png", one_pixel_png()), embedded("test://mixed")]


@tool(scope=SUITE, title="Failure")
def test_error_handling(arguments: Arguments) -> list:
    """Always fails."""
    raise ToolError("This tool always fails.")


@tool(scope=SUITE, title="No log")
def test_logging_tool(arguments: Arguments) -> list:
    """Lets the suite see that a call brings no log message that was not asked for."""
    return [text("Done.")]


@tool(scope=SUITE, title="No request")
def test_streaming_elicitation(arguments: Arguments) -> list:
    """Lets the suite see that a reply brings no request from the server."""
    return [text("Done.")]


class Address(BaseModel):
    model_config = ConfigDict(json_schema_extra={"$anchor": "addressDef"})

    street: str | None = None
    city: str | None = None


class Contact(Arguments):
    model_config = ConfigDict(
        json_schema_extra={
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
            "if": {"properties": {"contactMethod": {"const": "phone"}}},
            "then": {"required": ["phone"]},
            "else": {"required": ["email"]},
        }
    )

    address: Address | None = None
    contactMethod: Literal["phone", "email"] | None = None
    phone: str | None = None
    email: str | None = None


@tool(scope=SUITE, title="Schema keywords")
def json_schema_2020_12_tool(arguments: Contact) -> list:
    """Has an input schema with the keywords of JSON Schema 2020-12."""
    return [text(arguments.model_dump_json())]


@resource("test://static-text", scope=SUITE)
def static_text():
    """A line of text."""
    return "Sunny."


@resource("test://static-binary", scope=SUITE, mime_type="image/png")
def static_binary():
    """An image."""
    return one_pixel_png()


@resource("test://template/{id}/data", scope=SUITE, mime_type="application/json")
def templated(id):
    """Repeats the id in its URI."""
    return json.dumps({"id": id})


class TwoWords(Arguments):
    arg1: str
    arg2: str


class Link(Arguments):
    resourceUri: str


@prompt(scope=SUITE)
def test_simple_prompt(arguments: Arguments):
    """Takes no arguments."""
    return "Will it rain?"


@prompt(scope=SUITE, complete={"arg1": lambda typed: [f"{typed}ing", f"{typed}ed"]})
def test_prompt_with_arguments(arguments: TwoWords):
    """Repeats its two arguments."""
    return f"Compare {arguments.arg1} with {arguments.arg2}."


@prompt(scope=SUITE)
def test_prompt_with_embedded_resource(arguments: Link):
    """Embeds the resource that it is given."""
    return [embedded(arguments.resourceUri), text("Sum this up.")]


@prompt(scope=SUITE)
def test_prompt_with_image(arguments: Arguments):
    """Holds an image."""
    return [media("image/png", one_pixel_png()), text("Is this a cloud?")]
