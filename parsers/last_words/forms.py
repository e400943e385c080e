"""How much one line looks like a program's complaint, whichever program wrote it."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from tracelens.parsers.patterns import lazy
from tracelens.parsers.recover.lines import is_prose
from tracelens.parsers.text import ZEROS


class Strength(IntEnum):
    ENDING = 1  # says that the program gives up, and not why
    WEAK = 2  # a word such as "failed" somewhere in it
    ERROR = 3  # marked as an error by its writer
    FATAL = 4  # marked as the end


@dataclass(frozen=True, slots=True)
class Form:
    strength: Strength
    start: int = 0  # of the complaint, where a person's words lead up to it
    rest: str = ""  # what follows its mark
    names_errno: bool = False
    is_terse: bool = False  # it opens with its complaint or a label, or names a source line, as people seldom do


# One of these is in every line that has a form, so most lines and files need no closer look.
_ANY_SIGN = lazy(
    r"(?i)err|fa[it]|abort|stop|panic|except|can'?n?o?t|could ?n|unable|not |no |denied|invalid|illegal|exceed|halted|"
    r"killed|unauth|abnormal|diverg|nan |must |"
    r"exit|missing|refused|timed|bug|severe|crit|die|assert|too |unknown|insuff|out of|bad |unrecog|unexp|\[[EF]"
)
ERRNO = lazy(
    r"(?i)no such file or directory|permission denied|no space left|quota exceeded|cannot allocate memory|"
    r"connection (?:refused|timed out|closed by remote host)|no route to host|network is unreachable|"
    r"address already in use|too many open files|input/output error|stale (?:nfs )?file handle|"
    r"read-only file system|operation not permitted|resource temporarily unavailable|exec format error|"
    r"(?:is|not) a directory|file name too long|argument list too long|name or service not known|text file busy|"
    r"device or resource busy|function not implemented|operation not supported|no locks available|"
    r"command not found|: not found$|host key verification failed|out of memory|"
    r"syntax error|unbound variable|bad interpreter|file exists$"
)
# Decoration, labels in brackets, stamps, and the names of a program and its function.
_PREFIX = (
    r"(?:[\s*#=!%@|>+.'\"`-]|\[[^\]\n]{1,60}\]|\([^)\n]{1,40}\)|\d[\d:.,/TZ-]*(?=[\s:\]])|[A-Z][a-z]{2} (?=[\d A-Z])"
    r"|[\w./()@-]{1,200}(?:\[\d+\])?:(?:\d+:)*(?=\s)|line \d+:|:){0,60}?"
)
_FATAL_MARK = (
    r"(?:[A-Z]{2,12}[ _])?(?:FATAL|ABORT|PANIC)(?:[ _](?:IO )?ERROR)?\b\]?|[Ff]atal(?: [Ee]rror)?(?= ?[:!\]]| in | at )"
    r"|Fatal [Ee]rror$|panic:|ERROR STOP\b|!(?:ERROR|BUG)\b|Error in routine|Exception in thread|Caused by:"
    r"|F\d{4} \d\d:[^\]]{1,80}\]"
    r"|thread '[^']*' panicked|(?:Unhandled|Uncaught) [Ee]xception|EXITING:? because|CRITICAL\b|Assertion\b(?=.*fail)"
)
_ERROR_MARK = (
    r"(?:[A-Z][A-Za-z]{1,12}[ _])?ERROR\b\]?|"
    r"(?:[A-Z][\w-]{1,15} ){0,3}[Ee]rror(?: ?\(?[-#]?\d+\)?)?(?= ?[:!\]]|, [a-z])|"
    r"\[E::\w+\]"
    r"|(?:[A-Z]\w{1,15} ){0,2}[Ee]rror(?= (?:in|on|at|from|while|during|[a-z]+ing)\b.*[:(=/_\d]|"
    r" \w+: | ==| occurred during| using \w+$)"
    r"|(?:\w+\.)*[A-Z]\w+(?:Error|Exception)(?=:|$| in )|(?:SEVERE|BUG)\b|STOP(?= +[A-Za-z])"
    r"|E\d{4} \d\d:[^\]]{1,80}\]|Lmod has detected the following error"
)
_MARKED = lazy(rf"{_PREFIX}\[?(?:(?P<fatal>{_FATAL_MARK})|(?P<error>{_ERROR_MARK}))")
# As in: it ends with "ERROR: no cell".
_QUOTED_MARK = lazy(
    r"(?:[\"'`“]|: +)(?P<mark>(?:FATAL|ERROR|Fatal [Ee]rror|Error|\w+(?:Error|Exception))\b[^:\n]{0,40}: +\S)"
)
_INNER_MARK = lazy(
    r"(?i:\b(?:fatal|internal|runtime|severe) error\b|\berror termination\b)|(?<![A-Za-z])ERROR(?:_LOG)?\b(?!\([a-z])"
)
_PERL_DIES = lazy(r"\b(?:Can't|Cannot|Died|Undefined)\b.* at \S+ line \d+")
_WEAK = lazy(
    r"(?i)\b(?:errors?|fail(?:ed|ures?|s)|can ?not|can't|could ?n[o']t|unable to|not (?:found|exist|implemented|able|"
    r"supported|allowed|enough|available|converged?|permitted|defined|set|recognized)|no such|denied|"
    r"unauthori[sz]ed|invalid|illegal|unrecogni[sz]ed|unknown \w|"
    r"missing|exceed(?:ed|s|ing)|killed (?:due|by|for)|"
    r"insufficient|too (?:many|few|large|small|big|long)|mismatch|corrupt\w*|refused|timed out|"
    r"unexpected|out of (?:range|bounds|space)|halted|abnormal(?:ly)?|diverged|NaN detected|must (?:be|have))\b"
)
_TERSE = lazy(
    rf"{_PREFIX}(?:Could ?n[o']t|Can ?not|Can't|Unable to|Failed to) [a-z]+ \S"
    r"|\W*\[\w[^\]]*[@:][^\]]*\]|\s*[a-z][\w./-]*: \S|.*(?:\w\.(?:c|cc|cpp|[fF]90):\d|\berr(?:no)? ?= ?\d)"
)
# It names the step that could not be done, and leaves the why to an earlier line.
VAGUE = lazy(
    r"(?i)\b(?:fail(?:ed|ure) (?:to|in)|unable to|cannot|can't|could not) "
    r"(?:initiali[sz]|init\b|start|continue|process|establish)[^:]*$|\binitiali[sz]ation failed\W*$"
)
_ENDING = lazy(
    rf"{_PREFIX}(?i:execution halted|error termination|abnormal termination|(?:error )?stop(?: +\d+)?$|"
    r"abort(?:ing)?\W*$|"
    r"exiting\W*$|exiting (?:because|due to|with)[^:]*$|stopping\W*$|terminat(?:ing|ed) (?:abnormally|due to|with err)|"
    r"(?:\S+ ){0,3}?\w*(?:init|initialization|start-?up) failed\W*$|"
    r"(?:fatal )?error\W+(?:exiting|aborting|stopping)\W*$)"
    # A workflow manager says only that one of its commands failed.
    r"|.*(?:Error executing process >|Error in rule \w+:$|with an error exit status|failed--compilation aborted|"
    r"\]: FAILED! => \{$)"
    r"|.*\b(?i:(?:non-?zero|failed with|exited with|ended with) (?:exit|return|error)[ _](?:code|status)(?!\W*0\b))"
)
_HARMLESS = lazy(
    rf"{_PREFIX}\[?(?:\w*W(?:arning|ARN(?:ING)?)|warning|INFO|[Ii]nfo|DEBUG|[Dd]ebug\d?|NOTE|Note|NOTICE|TRACE|HINT)\b"
    r"(?!.*\bERROR\b)"
    r"|(?:\S+\s+){1,5}?(?:DEBUG|TRACE|INFO|WARN(?:ING)?)\s(?!.*\bERROR\b)"
    r"|.*(?:\(ignored\)|\b[Ii]gnor(?:ed|ing)\b|\b(?:[Nn]o|0|zero|without) (?:\w+ )?(?:errors?|failures?|ERRORs?)\b|"
    r"\b(?i:will retry|retrying|falling back|non-?fatal|successfully)\b)"
)
# Solvers and trainers measure an error, tables have a column of them, and options are named after them.
_MEASURED = lazy(
    r"(?i)\b(?:errors?|fail(?:ed|ures))(?:\([^)]*\))?\s*[:=]?\s*[-+]?(?:\d*\.\d|\d+e|0\b)|"
    r"\b(?:rms|abs\w*|rel\w*|std|standard|mean|"
    r"max\w*|l2|continuity|estimated?|statistical|total|test|train\w*|validation)\.? errors?\b|"
    r"\berror[ _](?:estimate|rate|bar|norm|tol|bound|path|file|log|correct)|"
    r"--\S*error|error\S*=|\b0 failed|\.{5,}\s*\S+$"
)
_CODE_OR_PROMPT = lazy(
    r"\s*(?:#!|#[A-Z$]+ |//|(?:echo|printf?|raise|throw|if|else|elif|die|write|call|except|catch|grep|return|"
    r"warnings\.warn)\b"
    r"|\+ |at [\w.$]+\(|File \"|\S*[$#%] \S|\[\S+@[^\]]*\][#$]|(?:Re|Subject|Title):|https?://)|.*(?:[{;]|\)\s*\\)\s*$"
)
# The last line of such a list of calls has the reason.
ERROR_STACK_LINE = lazy(r"\s*\w+ ?\(\d+\)\.*: ?(?P<text>.*)")
FLATTENED_ERROR_STACK = lazy(r"error stack: .*\s(?P<call>\w+\(\d+\)\.*: +(?P<text>\S.*))")
LONGEST_LINE = 1000


@lru_cache(maxsize=4096)
def _has_a_sign(shape: str) -> bool:
    """A solver prints the same few lines over and over."""
    return _ANY_SIGN.search(shape) is not None


def form_of(line: str, in_report: bool = False) -> Form | None:
    """In a report a sentence is a person's, and in an output the program's."""
    if not _has_a_sign(line.translate(ZEROS)):
        return None
    names_errno = ERRNO.search(line) is not None
    marked = _MARKED.match(line)
    is_a_persons = in_report and is_prose(line)
    is_harmless = _HARMLESS.match(line) is not None
    if _ENDING.match(line) and not names_errno and not is_a_persons:
        return None if is_harmless else Form(Strength.ENDING)
    if marked and not _is_unmarked_after_all(line, marked, is_harmless):
        strength = Strength.FATAL if marked["fatal"] else Strength.ERROR
        return Form(strength, rest=line[marked.end() :], names_errno=names_errno)
    if is_a_persons and not (names_errno and re.match(r"\s*\S+: ", line)) and not _PERL_DIES.search(line):
        quoted = _QUOTED_MARK.search(line)
        return Form(Strength.ERROR, quoted.start("mark"), line[quoted.end() - 1 :], names_errno) if quoted else None
    return None if is_harmless or _CODE_OR_PROMPT.match(line) else _unmarked_form(line, names_errno)


def _is_unmarked_after_all(line: str, marked: re.Match[str], is_harmless: bool) -> bool:
    is_a_measure = _MEASURED.search(line, 0, marked.end() + 12) is not None
    return is_harmless or is_a_measure or line.lstrip().startswith(("Re:", "Subject:", "#define", "# "))


def _unmarked_form(line: str, names_errno: bool) -> Form | None:
    # A tool names itself or its file, and then gives the system's words.
    if names_errno and ": " in line:
        return Form(Strength.ERROR, rest=line, names_errno=True)
    if _MEASURED.search(line):
        return None
    if _INNER_MARK.search(line) or _PERL_DIES.search(line):
        return Form(Strength.ERROR, rest=line, names_errno=names_errno)
    if names_errno or _WEAK.search(line):
        return Form(Strength.WEAK, rest=line, names_errno=names_errno, is_terse=_TERSE.match(line) is not None)
    return None
