"""What makes repair cheap gives the answers of the plain way."""

import random
import re
from pathlib import Path

import damage
import pytest

from tracelens.parsers import labels
from tracelens.parsers.alternatives import Alternatives, needs
from tracelens.parsers.catalog import Catalog
from tracelens.parsers.fitting import Fitter, fit_of
from tracelens.parsers.records import LogFormat
from tracelens.parsers.recover.document import recover
from tracelens.parsers.recover.encodings import decoded
from tracelens.parsers.recover.lines import Line
from tracelens.parsers.recover.mail import attachments
from tracelens.parsers.recover.sieve import holding, last_clocks
from tracelens.parsers.stacks import LINE_START, TRIGGER
from tracelens.parsers.stamps import stamp_pattern

CATALOG = Catalog()
CLEAN = [path.read_text().splitlines() for path in sorted((Path(__file__).parent / "clean").glob("*.txt"))]
SEPARATOR = "From u1@example.org Mon May 12 00:00:00 2025\n"


def test_lines_that_differ_only_in_digits_fit_as_each_does_alone():
    choose = random.Random(1)
    for sample in (sample for log_format in CATALOG.formats for sample in log_format.samples):
        first = sample.partition("\n")[0]
        digits = [digit.start() for digit in re.finditer(r"\d", first)][:30]
        for at in digits * 3:
            for line in (first, first[:at] + choose.choice("0123456789") + first[at + 1 :]):
                alone = tuple(filter(None, (fit_of(log_format, line) for log_format in CATALOG.formats)))
                assert CATALOG.fits(line) == alone, line


@pytest.mark.parametrize(("stamp", "header"), [("rack1 %T ", ""), (r"rack\d %T ", "a1")])
def test_a_format_that_names_a_digit_is_tried_on_each_line(stamp, header):
    fitter = Fitter((LogFormat(name="site", stamps=(stamp_pattern(stamp),), header=re.compile(header)),))
    assert [bool(fitter.fits(f"rack{digit} 10:00:00 a{digit}")) for digit in "212"] == [False, True, False]


@pytest.mark.parametrize(
    ("pattern", "is_needed"),
    [("a:b", True), ("a:|b:+", True), ("a:?b", False), ("a:|b", False), ("(?:a:)?", False), ("[:;]", False)],
)
def test_a_character_is_needed_only_if_no_match_lacks_it(pattern, is_needed):
    assert needs(pattern, ":") == is_needed


@pytest.mark.parametrize("pattern", [LINE_START, TRIGGER], ids=["line start", "trigger"])
def test_alternatives_are_found_as_by_the_whole_regex(pattern):
    alternatives = Alternatives(pattern.pattern)
    for lines in CLEAN:
        assert [alternatives.may_occur_in(line) for line in lines] == [bool(pattern.search(line)) for line in lines]
        text = " ".join(lines)
        assert alternatives.may_occur_in(text, len(list(pattern.finditer(text)))) == bool(pattern.search(text))


def test_no_label_is_taken_for_a_word_of_prose():
    starts = ["Mon May 12 10:00:00 2025<stderr>: ", "web   | ", "web | ", "nid000012 3: ", "login: ", "Then ", "I'm "]
    lines = [start + "text" for start in starts]
    lines += [line for label in damage.LABELS.values() for clean in CLEAN for line in label(clean[:3])]
    for line in lines:
        has_label = any(labels.label_of_family(line, family) for family in labels._FAMILIES)
        assert bool(labels.labels_at_start(line)) == has_label, line


def test_the_sieve_counts_lines_right_in_a_long_text():
    texts = ["", "größer\nals", "at 10:00:00 and 1747008000", "Date: Mon, 12 May 2025 10:00:00 +0000", "`a`"] * 1500
    lines = [Line(text, 0) for text in texts]
    clocks = last_clocks(lines)
    assert list(clocks) == list(range(2, len(lines), 5))
    assert min(clocks.values()) >= texts[2].index("1747")
    assert holding(lines, "`", "~") == list(range(4, len(lines), 5))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a=\nb\n\nc=3D\n", [(b"ab", 1), (b"", 3), (b"c=", 4)]),
        ("a=0Ab\nc\n", [(b"a", 1), (b"b", 1), (b"c", 2)]),
        ("a==\nb\n", [(b"a=", 1), (b"b", 2)]),
        ("=\na\n", [(b"a", 2)]),
        ("a\nb=\n", [(b"a", 1), (b"b", 2)]),
    ],
)
def test_a_quoted_printable_line_keeps_its_place(body, expected):
    assert decoded(body, range(1, 9), "quoted-printable") == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_attachments_are_found_among_mails_that_have_none(newline):
    headers = [
        "Content-Type: text/plain",
        "CONTENT-TYPE: text/plain;\n NAME=a.log",
        "Content-Disposition: attachment;\n\tfilename*=utf-8''b.log",
        "Subject: no type",
        "Content-Type:\n application/octet-stream",
    ]
    text = "".join(f"{SEPARATOR}{header}\n\nbody {number}\n\n" for number, header in enumerate(headers))
    found = [(name, data.strip()) for name, data in attachments(text.replace("\n", newline).encode())]
    assert found == [("a.log", b"body 1"), ("b.log", b"body 2"), ("attachment-3", b"body 4")]


def test_each_log_in_a_mailbox_has_its_own_mails_date_and_lines():
    mail = SEPARATOR + "To: b\nDate: Mon, {} May 2025 10:00:00 +0000\n\nIt says:\n\n05/01 09:00:00 (pid:7) up\n\n"
    logs = recover("".join(map(mail.format, (5, 12, 19))), "users.mbox", CATALOG).logs
    assert [part.line_numbers for part in logs] == [[7], [15], [23]]
    assert [(part.origin.sent.micros - logs[0].origin.sent.micros) // 86_400_000_000 for part in logs] == [0, 7, 14]
