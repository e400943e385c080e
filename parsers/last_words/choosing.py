"""Chooses the complaint that most likely gives the reason, and reads it to its end."""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace

from tracelens.parsers.last_words.forms import ERROR_STACK_LINE, FLATTENED_ERROR_STACK, VAGUE, Form, Strength, form_of
from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import is_prose
from tracelens.parsers.text import shortened

_LONGEST_QUOTE = 240
_MOST_LINES = 3
_LINES_UNDER_A_HEADING = 10
# Complaints this close together are one burst, whose first line is the likeliest reason.
_BURST = 30
# A line that was also printed this much earlier did not stop the program then.
_ROUTINE_GAP = 40
# Further from the end than this, a weak form in a report may be a person's words.
_ONE_PASTE = 12
_VAGUE_AT_MOST = 2.25
_DIGITS = str.maketrans("", "", "0123456789")
_FRAME = "*#=!%@|~+-_`\\ \t"
_RULE = lazy(r"\s*([-=*#%!@_~.])(?: ?\1){2,}\s*$|\s*```")
_PLACE = lazy(
    r"(?i)\b(?:error|message|fatal|called|from|in|at|on|file|line|routine|function|rank|proc\w*|task|node|occurred|an?|the|"
    r"following|detected|has|was|code|program)\b|\S+\.[a-z]\w{0,3}\b|\([^)]*\)|<\w+>|[\W\d_]+"
)
_METADATA = lazy(
    r"(?i)\s*(?:src_\w+|\w*rank|message|program|source file|function|line|file|version|node|host) ?: *\S*(?: \(.*)?$"
)
_NO_MESSAGE = lazy(
    r"\s*(?:#\d|at [\w.$]+\(|Image +PC|Stack ?trace|Traceback|Backtrace|Calls:|See |For more|From |Last command)"
)
_MACHINE_WRITTEN = lazy(r"\D:|[_/=\[<]|\(\d|\b(?:ERROR|BUG|STOP|SEVERE)\b|^\s*[*!#]{2}|\w(?:Error|Exception)\b|\.$")
_WORD = lazy(r"\w\w")
_DETAIL = lazy(r"\s*(?:Could ?n[o']t|Can ?not|Can't|Unable to|--> Returned) ")
_SUCCESS = lazy(
    r"(?i)\b(?:success(?:ful(?:ly)?)?|normal(?:ly)? (?:termination|end)|(?:terminated|ended|exited) normally|"
    r"completed?|"
    r"finished|done|passed|elapsed time|total (?:wall )?time)\b"
)


@dataclass(frozen=True, slots=True)
class TextLine:
    number: int  # in its file; a gap is an empty line
    text: str
    is_taken: bool = False  # a signature has read it, or it is part of a stack or of a launcher's standard text
    is_pasted: bool = False  # a log's record or a line in a fenced block, which no person wrote


@dataclass(frozen=True, slots=True)
class Quotation:
    first: int  # indexes into the lines
    last: int
    text: str
    strength: Strength
    is_followed_by_an_ending: bool = False


def shape_of(text: str) -> str:
    return " ".join(text.translate(_DIGITS).split())


def _says_little(text: str) -> bool:
    """Nothing but a heading, or a place in the source."""
    return len(_PLACE.sub(" ", text).split()) < 2


def _bare(text: str) -> str:
    return " ".join(text.split()).lstrip(_FRAME + ">").rstrip(_FRAME)


def _message_below(lines: Sequence[TextLine], at: int, own_mark: str, is_wrapped: bool) -> Iterator[tuple[int, str]]:
    """The lines that go on with the one at `at`."""
    found = 0
    for below in range(at + 1, min(at + 1 + _LINES_UNDER_A_HEADING, len(lines))):
        line = lines[below]
        text = line.text.removeprefix(own_mark)
        is_parted = line.number > lines[below - 1].number + 1 or _RULE.match(text) is not None
        if line.is_taken or _NO_MESSAGE.match(text) or (is_parted and (found or is_wrapped)):
            return
        if _RULE.match(text) or _METADATA.match(text) or not _WORD.search(text) or (not found and _says_little(text)):
            continue
        yield below, _bare(text)
        found += 1
        if found == _MOST_LINES or text.rstrip().endswith((".", "!")):
            return


def _is_its_detail(lines: Sequence[TextLine], at: int) -> bool:
    """As "Could not reserve the heap" is, right below "Error occurred during start"."""
    if at == len(lines) or lines[at].is_taken or lines[at].number > lines[at - 1].number + 1:
        return False
    return _DETAIL.match(lines[at].text) is not None


def _quotation(lines: Sequence[TextLine], at: int, form: Form) -> Quotation:
    line = lines[at].text
    text, last = _bare(line[form.start :]), at
    if form.start and line[form.start - 1] in '"`':
        text = text.partition(line[form.start - 1])[0]
    is_heading = text.endswith((":", "ERROR", "BUG")) or _says_little(form.rest)
    # A paragraph that is ruled off is wrapped by its writer.
    is_ruled_off = at > 0 and _RULE.match(lines[at - 1].text) is not None and "```" not in lines[at - 1].text
    is_wrapped = is_ruled_off and not form.names_errno and not text.endswith((".", "!"))
    if (is_heading or is_wrapped) and not form.start:
        own_mark = line[: len(line) - len(form.rest) + 1] if form.rest.startswith(":") else ""
        if not own_mark and line.split()[0].endswith(tuple(string.digits)):
            own_mark = line.split()[0]  # such as a rank's label
        for last, more in _message_below(lines, at, own_mark, is_wrapped and not is_heading):  # noqa: B007
            text += " " + more
    elif (form.strength > Strength.WEAK or text.endswith("failed")) and _is_its_detail(lines, at + 1):
        text, last = f"{text} / {_bare(lines[at + 1].text)}", at + 1
    return Quotation(at, last, shortened(re.sub(r" ?[-=*]{4,} ?", " ", text), _LONGEST_QUOTE), form.strength)


def _forms(lines: Sequence[TextLine], is_report: bool) -> dict[int, Form]:
    forms = {}
    for at, line in enumerate(lines):
        if "error stack: " in line.text and (call := FLATTENED_ERROR_STACK.search(line.text)):
            forms[at] = Form(Strength.FATAL, call.start("call"), call["text"])
            continue
        if line.is_taken:
            continue
        if call := ERROR_STACK_LINE.match(line.text):
            is_last = at + 1 == len(lines) or not ERROR_STACK_LINE.match(lines[at + 1].text)
            if is_last and at > 0 and call["text"] and ERROR_STACK_LINE.match(lines[at - 1].text):
                forms[at] = Form(Strength.FATAL, rest=call["text"])
                continue
        may_be_a_persons = is_report and not line.is_pasted
        form = form_of(line.text, may_be_a_persons)
        if form and not (may_be_a_persons and _may_be_a_title(line.text, form)):
            forms[at] = form
    return forms


def _may_be_a_title(text: str, form: Form) -> bool:
    """A person names a problem in a few words. A program's message has a colon, a path, a number or capitals."""
    return (
        form.strength in (Strength.WEAK, Strength.ERROR) and not form.is_terse and _MACHINE_WRITTEN.search(text) is None
    )


def _was_survived(lines: Sequence[TextLine], places: Sequence[int]) -> bool:
    """`places` are those of one complaint. Many ranks print it at once, with little else in between."""
    between = lines[places[0] : places[-1]]
    return len(between) > _ROUTINE_GAP and len({shape_of(line.text) for line in between}) > 1 and _is_spread(between)


def _is_spread(lines: Sequence[TextLine]) -> bool:
    ordinary = sum(not line.is_taken and form_of(line.text) is None for line in lines[-10 * _ROUTINE_GAP :])
    return ordinary > max(_ROUTINE_GAP, 0.8 * min(len(lines), 10 * _ROUTINE_GAP))


def _score(quotation: Quotation, form: Form, distance: int) -> float:
    """`distance` is the number of lines down to the end, and negative for a line below it."""
    score = form.strength + 0.5 * (form.names_errno or form.is_terse)
    if quotation.last > quotation.first:
        score += 0.1 if form.strength > Strength.WEAK else 0.5
    if quotation.last == quotation.first and _says_little(form.rest):
        score -= 1.25
    if distance < 0:
        return score - 0.75 + distance / 200
    if distance <= _BURST:
        # A weak form is too common for its place in a burst to mean much.
        return score + distance / 1000 if form.strength > Strength.WEAK else score - distance / 100
    return score - min(0.25 + distance / 400, 1.0)


def _rank(scored: tuple[float, Quotation]) -> float:
    """A vague complaint is enough to quote, but any that says more goes before it."""
    score, quotation = scored
    return min(score, _VAGUE_AT_MOST) if VAGUE.search(quotation.text) else score


def last_words(
    lines: Sequence[TextLine],
    end: int,
    least: float,
    in_good_runs: Callable[[], Container[str]] = frozenset,
    *,
    is_report: bool = False,
    takes_an_ending: bool = True,
) -> Quotation | None:
    """The best complaint around the line at which the program gave up, if its score is at least `least`."""
    forms = _forms(lines, is_report)
    places: dict[str, list[int]] = defaultdict(list)
    for at in forms:
        places[shape_of(lines[at].text)].append(at)
    endings = [at for at, form in forms.items() if form.strength is Strength.ENDING]
    ranked = []
    # One who fences a paste leaves none outside.
    reach = -1 if is_report and any(line.text.startswith("```") for line in lines) else _ONE_PASTE
    for at, form in forms.items():
        is_doubtful = form.strength is Strength.WEAK and not (form.is_terse and at) and not lines[at].is_pasted
        is_a_persons = is_report and is_doubtful and not 0 <= end - at <= reach
        if form.strength is not Strength.ENDING and not is_a_persons:
            quotation = _quotation(lines, at, form)
            gives_up = any(0 < ending - quotation.last <= _LINES_UNDER_A_HEADING for ending in endings[-50:])
            score = _score(quotation, form, end - at) + gives_up
            ranked.append((score, replace(quotation, is_followed_by_an_ending=gives_up)))
    for _, quotation in sorted((pair for pair in ranked if pair[0] >= least), key=_rank, reverse=True)[:_BURST]:
        # A person repeats a line, and a program that prints it again has survived it.
        shape = shape_of(lines[quotation.first].text)
        is_routine = not is_report and _was_survived(lines, places[shape])
        if not is_routine and shape not in in_good_runs():
            return quotation
    return _before_an_ending(lines, endings[0]) if endings and takes_an_ending else None


def _before_an_ending(lines: Sequence[TextLine], ending: int) -> Quotation:
    """With nothing better, the line above "Error termination" and the like is what the program last said."""
    above = lines[ending - 1] if ending else None
    if above is None or above.is_taken or is_prose(above.text) or _RULE.match(above.text):
        return Quotation(ending, ending, shortened(_bare(lines[ending].text), _LONGEST_QUOTE), Strength.ENDING)
    text = f"{shortened(_bare(above.text), _LONGEST_QUOTE // 2)} / {_bare(lines[ending].text)}"
    return Quotation(ending - 1, ending, shortened(text, _LONGEST_QUOTE), Strength.ENDING, True)


def goes_on(lines: Sequence[TextLine], quotation: Quotation, most_lines: int) -> bool:
    """Whether the lines below a complaint show that the program survived it."""
    below = [line.text for line in lines[quotation.last + 1 :] if not line.is_taken]
    own = [text for text in below if not text[:1].isspace() and form_of(text) is None]
    if quotation.strength is Strength.FATAL or quotation.is_followed_by_an_ending:
        return len(own) > 2 * most_lines or len(below) > 8 * most_lines
    return len(own) > most_lines or len(below) > 4 * most_lines or any(map(_SUCCESS.search, below))
