"""HTML, as mailing-list archives and webmail save it, and the Markdown of issue trackers."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import Line
from tracelens.parsers.recover.sieve import holding, spliced
from tracelens.parsers.text import tidy

_STARTS_AS_HTML = lazy(r"\s*<(?:!doctype html|html|head|body|meta|div|pre|p|table|!-- (?:body|sent|received))\b", re.I)
_BREAK_TAG = lazy(r"<br\s*/?>|</(?:div|p|pre)>", re.I)
_TAG = lazy(
    r"<!--(?P<comment>[^>]{0,2000})-->|<(?P<closing>/)?(?P<name>[a-zA-Z!][a-zA-Z0-9:]{0,20})(?:[\s/][^<>]{0,2000})?>"
)
_BREAKING = frozenset(
    [
        "br",
        "p",
        "div",
        "li",
        "tr",
        "pre",
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
        "blockquote",
        "hr",
        "title",
        "dt",
        "dd",
        "table",
    ]
)
_OTHER_TAGS = frozenset(
    [
        "a",
        "b",
        "i",
        "u",
        "s",
        "em",
        "strong",
        "span",
        "font",
        "code",
        "tt",
        "samp",
        "kbd",
        "small",
        "big",
        "sub",
        "sup",
        "wbr",
        "img",
        "ul",
        "ol",
        "dl",
        "td",
        "th",
        "tbody",
        "thead",
        "html",
        "head",
        "body",
        "meta",
        "link",
        "style",
        "script",
        "center",
        "address",
        "details",
        "summary",
        "section",
        "article",
        "nav",
        "header",
        "footer",
        "form",
        "input",
        "label",
        "!doctype",
        "o:p",
    ]
)
# Only with the semicolon: HTCondor's addresses hold "&noUDP", which a lenient reading turns into "¬UDP".
ENTITY = lazy(r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")

_FENCE = lazy(r"\s*(?:```+|~~~+|\{(?:noformat|code(?::[^}]*)?)\})")
_FENCE_ALONE = lazy(rf"{_FENCE.pattern}\s*[\w+-]*\s*")
_CODE_SPAN = lazy(r"\s*(`{1,3}|\{noformat\}|\{\{)([^`].*?)(?:`{1,3}|\{noformat\}|\}\})\s*")
_SPAN_OF_OUTPUT = lazy(r"(?<![`\w])`(\[?\w[^`\n]{0,30}?\d:\d\d:\d\d[^`\n]*)`(?!\w)")
_EMPHASIS = lazy(r"((?:\[[\w.-]+:\d+\] )?)(\*\*?)([\[#\d/][^*]{10,})\2\s*")
_ESCAPED = lazy(r"\\([\\`*_{}\[\]()#+.!<>|~-])")
_LINK = lazy(
    r"\[([^\[\]\n]{1,200})\]\((?:https?|mailto):[^\s)]{1,500}\)|(?:(?<=\w) ?|^)<(?:https?://|mailto:)[^\s>]{1,200}>"
)


def is_html(text: str) -> bool:
    head = text[:65536]
    return bool(_STARTS_AS_HTML.match(head)) or 4 * len(_BREAK_TAG.findall(head)) > max(head.count("\n"), 4)


def is_escaped(text: str) -> bool:
    """Text that came out of a web page has entities in place of all its angle brackets."""
    return ("&gt;" in text or "&lt;" in text or "&quot;" in text) and not re.search('[<>"]', text)


def unescape(text: str) -> str:
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


class _HtmlReader:
    def __init__(self, numbers: list[int], keeps_newlines: bool) -> None:
        self.lines: list[Line] = []
        self._numbers, self._source_line, self._always_keeps = numbers, 0, keeps_newlines
        self._pieces: list[str] = []
        self._number = self._preformatted = self._quotes = 0
        self._hidden = self._just_broke = False

    def end_line(self, *, even_if_empty: bool) -> None:
        text = unescape("".join(self._pieces))
        if text.strip() or even_if_empty:
            number = self._number or self._numbers[self._source_line]
            self.lines.append(Line(text, number, quote_depth=self._quotes))
        self._pieces, self._number = [], 0

    def text(self, text: str) -> None:
        for index, piece in enumerate(text.split("\n")):
            self._source_line += bool(index)
            if index and (self._preformatted or self._always_keeps):
                self.end_line(even_if_empty=not self._just_broke)
                self._just_broke = False
            elif index and self._pieces and piece:
                self._pieces.append(" ")
            if piece and not self._hidden:
                self._pieces.append(piece)
                self._number, self._just_broke = self._number or self._numbers[self._source_line], False

    def tag(self, tag: re.Match[str]) -> None:
        name, step = (tag["name"] or "").lower(), -1 if tag["closing"] else 1
        if name and name not in _BREAKING and name not in _OTHER_TAGS:
            self.text(tag[0])  # such as <optimized out>, which the page failed to escape
            return
        if sent := re.fullmatch(r"\s*sent=\"(.*)\"\s*", tag["comment"] or ""):
            self.lines.append(Line(f"Date: {sent[1]}", self._numbers[self._source_line]))
        if name in _BREAKING:
            self.end_line(even_if_empty=name == "br" or (name == "p" and step > 0 and not self._pieces))
            self._just_broke = True
        self._preformatted = max(self._preformatted + step * (name == "pre"), 0)
        self._quotes = max(self._quotes + step * (name == "blockquote"), 0)
        self._hidden = step > 0 if name in ("script", "style") else self._hidden
        self._source_line += tag[0].count("\n")


def html_lines(lines: list[Line]) -> list[Line]:
    text = "\n".join(line.text for line in lines)
    # A page that has no line breaks of its own keeps those of its text by a style sheet.
    reader = _HtmlReader([line.number for line in lines], keeps_newlines=not re.search(r"(?i)<(?:br|pre)\b", text))
    position = 0
    for tag in _TAG.finditer(text):
        reader.text(text[position : tag.start()])
        reader.tag(tag)
        position = tag.end()
    reader.text(text[position:])
    reader.end_line(even_if_empty=False)
    return reader.lines


def undo_markdown(lines: list[Line]) -> list[Line]:
    """Inside a fence, text is literal."""
    return spliced(lines, _markdown_changes(lines))


def _markdown_changes(lines: list[Line]) -> Iterator[tuple[int, int, list[Line]]]:
    fenced = False
    # All Markdown that is undone here has one of these.
    for index in holding(lines, "`", "~~~", "{", "*", "\\", "<", "]("):
        line = lines[index]
        text, pieces = line.text, [line.text]
        if _FENCE_ALONE.fullmatch(text):
            fenced = not fenced
        elif (span := _CODE_SPAN.fullmatch(text)) and not fenced and not _SPAN_OF_OUTPUT.search(span[2]):
            pieces = [span[2]]
        elif opening := _FENCE.match(text):
            pieces, fenced = [text[opening.end() :]], not fenced
        elif fenced and text.rstrip().endswith("```"):
            pieces, fenced = [text.rstrip().rstrip("`")], False
        elif not fenced:
            pieces = _without_inline_markup(text)
        if pieces != [text]:
            own = [replace(line, text=piece, ends_record=line.ends_record or at > 0) for at, piece in enumerate(pieces)]
            yield index, index + 1, own


def _without_inline_markup(text: str) -> list[str]:
    """A record in a code span gets a line of its own."""
    if "\\" in text or "](" in text or "<" in text:
        text = tidy(_ESCAPED.sub(r"\1", text))
        text = _LINK.sub(lambda link: link[1] or "", text) if "http" in text or "mailto:" in text else text
    if emphasised := _EMPHASIS.fullmatch(text):
        text = emphasised[1] + emphasised[3]
    pieces = _SPAN_OF_OUTPUT.split(text)
    return [piece.strip() for piece in pieces if piece.strip()] if len(pieces) > 1 else pieces
