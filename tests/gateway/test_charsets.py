"""Which charsets a request's Content-Type may choose for its form."""

import re

import pytest

pytestmark = pytest.mark.once


@pytest.mark.parametrize(
    ("charset", "sent", "read"),
    [
        ("charset=UTF-8", b"Zo\xc3\xab", "Zoë"),
        ('charset="ISO-8859-1"', b"Zo\xeb", "Zoë"),
        # In the charset that they name, the next three would be half of a surrogate pair.
        ("charset=utf-7", b"+2AA-", "+2AA-"),
        ('CHARSET ="UTF7"', b"+2AA-", "+2AA-"),
        ("charset=unicode_escape", rb"\ud800", r"\ud800"),
        ("charset=hex", b"ann", "ann"),
    ],
)
def test_a_form_is_read_as_utf_8_unless_it_names_latin_1(http, charset, sent, read):
    token = re.search(rb'csrfmiddlewaretoken" value="(\w+)', http.get("/admin/login/").content)[1]
    fields = {b"csrfmiddlewaretoken": token, b"username": sent, b"password": b"wrong"}
    part = b'--b\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    reply = http.post(
        "/admin/login/",
        content=b"".join(part % field for field in fields.items()) + b"--b--\r\n",
        headers={"Content-Type": f"multipart/form-data; boundary=b; {charset}"},
    )
    assert reply.status_code == 200
    assert f'name="username" value="{read}"' in reply.text
