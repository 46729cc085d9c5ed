"""Reading `.env` files, URLs and hosts."""

import os

import pytest
from django.core.exceptions import ImproperlyConfigured

from weathermcp.core import environment


@pytest.mark.parametrize(
    "content",
    [
        b"EXAMPLE=a$b",
        b"\xef\xbb\xbfEXAMPLE=a$b\r\n",
        b"# note\n\nexport EXAMPLE = 'a$b'  # note\n",
        b"EXAMPLE=first\rEXAMPLE=a$b\r",
    ],
)
def test_an_env_file_is_read_however_it_was_saved(tmp_path, monkeypatch, content):
    monkeypatch.setattr(os, "environ", {})
    (tmp_path / ".env").write_bytes(content)
    environment.load_file(tmp_path / ".env")
    assert os.environ == {"EXAMPLE": "a$b"}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_an_env_file_in_another_encoding_is_refused_with_the_way_out(tmp_path, encoding):
    (tmp_path / ".env").write_bytes("# Zo\u00eb's\r\nEXAMPLE=a\r\n".encode(encoding))
    with pytest.raises(ImproperlyConfigured, match=r"\.env is not UTF-8 text\. Save it again as"):
        environment.load_file(tmp_path / ".env")


def test_utf_16_is_refused_even_when_its_bytes_are_valid_utf_8(tmp_path):
    (tmp_path / ".env").write_bytes("EXAMPLE=a".encode("utf-16-le"))
    with pytest.raises(ImproperlyConfigured, match="is not UTF-8 text"):
        environment.load_file(tmp_path / ".env")


@pytest.mark.parametrize("line", ["EXAMPLE: 5", "EXAMPLE", 'EXAMPLE="open'])
def test_a_malformed_line_is_named(tmp_path, line):
    (tmp_path / ".env").write_text(f"# note\n{line}\n")
    with pytest.raises(ImproperlyConfigured, match="line 2"):
        environment.load_file(tmp_path / ".env")


@pytest.mark.parametrize(
    "password", ["hunter/2", "12/hunter2", "hunter?2", "12?hunter2", "h@nter/2"]
)
def test_a_password_that_would_be_misread_is_named_as_the_cause(monkeypatch, password):
    for read, url in (
        (environment.database, f"postgres://user:{password}@127.0.0.1/name"),
        (environment.broker, f"redis://:{password}@127.0.0.1:6379"),
    ):
        monkeypatch.setenv("EXAMPLE", url)
        with pytest.raises(ImproperlyConfigured, match="password in EXAMPLE must be percent-enc"):
            read("EXAMPLE")


@pytest.mark.parametrize(
    ("rest", "password"),
    [
        ("a%2Fb%3F@127.0.0.1/name", "a/b?"),
        ("a#b@127.0.0.1/name", "a#b"),
        ("a@b@127.0.0.1:5432/name?sslrootcert=/home/a@b/root.crt", "a@b"),
    ],
)
def test_a_password_that_can_be_read_is(monkeypatch, rest, password):
    monkeypatch.setenv("EXAMPLE", f"postgres://user:{rest}")
    found = environment.database("EXAMPLE")
    assert (found["PASSWORD"], found["HOST"], found["NAME"]) == (password, "127.0.0.1", "name")


def test_hosts_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("EXAMPLE", "Web:8000, http://api.internal/ [fd00::1]:80,*.example.org")
    assert environment.hosts("EXAMPLE") == ["web", "api.internal", "[fd00::1]", ".example.org"]
