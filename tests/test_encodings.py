"""Bytes become the text that their writer meant."""

import base64
import hashlib
import json

import pytest
from helpers import pick, varied_log
from hypothesis import given
from hypothesis import strategies as st

from tracelens.investigation import Investigation
from tracelens.parsers.text import decode
from tracelens.sources.locator import read_source
from tracelens.storage.config import load_config

MESSAGE = "error: can’t open “café” – 5 € due"
RECORD = f"[2024-01-02T23:04:05] {MESSAGE}\n"
WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


@given(st.text())
def test_valid_utf_8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()) == text.removeprefix("\ufeff")


@given(st.binary())
def test_any_bytes_decode_and_keep_their_ascii(data):
    assert decode(data).encode("ascii", "ignore") == bytes(byte for byte in data if byte < 128)


def test_one_line_may_mix_encodings():
    assert decode("Zoë → ".encode() + b"andr\xe9 \x93a\x94 \x81") == "Zoë → andré “a” \x81"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", *WIDE])
def test_a_log_in_each_encoding(listing, encoding):
    assert pick(listing("events", (RECORD * 2).encode(encoding)), "message") == [MESSAGE] * 2


@pytest.mark.parametrize("encoding", WIDE)
def test_a_wide_log_that_is_cut_inside_a_character(listing, encoding):
    log = (RECORD * 2).encode(encoding)[:-1]
    assert listing("events", log)[0]["message"] == MESSAGE
    assert f"encoding {encoding.upper()}" in listing("info", log)[0]["assumed"]


@pytest.mark.parametrize("text", ["line", "→ línea"], ids=["ASCII", "UTF-8"])
def test_one_latin_1_line_deep_inside_a_large_log(listing, text):
    log = varied_log(40_000, text=text).encode() + b"[2024-01-02T23:00:00] caf\xe9\n" + RECORD.encode()
    assert pick(listing("events", {"slurmd.log": log}, "--since", "22:00"), "message") == ["café", MESSAGE]


@pytest.mark.parametrize("count", [1, 2, 4, 7, 64, 3000])
def test_nuls_do_not_make_a_log_wide(listing, count):
    log = varied_log(1).encode() + bytes(count) + RECORD.encode()
    assert pick(listing("events", {"slurmd.log": log}), "message") == ["line 0 a", MESSAGE]


def test_a_writer_that_ends_each_line_with_a_nul(listing):
    log = (RECORD + "\0") * 30
    assert pick(listing("events", {"slurmd.log": log}), "message") == [MESSAGE] * 30


def test_a_program_that_is_full_of_wide_text_stays_a_binary(listing):
    files = {"app": b"\x7fELF" + (RECORD * 9).encode("utf-16-le"), "slurmd.log": RECORD}
    assert "ELF file" in listing("info", files)[0]["skipped"]


@pytest.mark.parametrize(
    ("declared", "actual"), [("koi8-r", "koi8-r"), ("us-ascii", "utf-8"), ("unknown-8bit", "utf-8")]
)
def test_a_mail_is_read_in_its_declared_charset_where_that_fits(listing, declared, actual):
    body = base64.b64encode("[2024-01-02T03:04:05] ошибка\n".encode(actual)).decode()
    mail = f"Content-Type: text/plain; charset={declared}\nContent-Transfer-Encoding: base64\n\n{body}\n"
    assert pick(listing("events", mail), "message") == ["ошибка"]


def test_a_configuration_and_a_source_file_may_start_with_a_mark(bundle):
    root = bundle({"config.toml": "\ufeff[display]\nmouse = true\n", "a.c": "\ufeffint a;\r\n"})
    assert load_config(root / "config.toml").mouse
    assert read_source(root / "a.c") == "int a;\n"


def test_a_note_that_quotes_cp1252_as_latin_1_follows_its_line(bundle, tmp_path):
    start, record = varied_log(2).encode(), RECORD.encode("cp1252")
    name = hashlib.sha256(start.partition(b"\n")[0]).hexdigest()[:32]
    stored = {"version": 1, "first_line_hash": name, "file": "slurmd.log", "location": "", "line": 9, "nth": 0}
    stored |= {"start_length": len(start), "start_hash": hashlib.sha256(start).hexdigest(), "frame": None}
    stored |= {"quote": record.decode("latin-1").rstrip(), "text": "kept", "saved": 1.5}
    folder = tmp_path / "state/tracelens/notes" / name
    folder.mkdir(parents=True)
    (folder / "a.json").write_text(json.dumps(stored))
    (note,) = Investigation([bundle({"slurmd.log": start + record})]).notebook.notes
    assert note.place == "slurmd.log:3"
