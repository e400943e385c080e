"""Source text to coloured lines."""

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, String, is_token_subtype
from pygments.util import ClassNotFound
from rich.text import Text

from tracelens.views.text import visible

_STYLES = (
    (Comment.Preproc, "magenta"),
    (Comment, "dim italic"),
    (Keyword.Type, "cyan"),
    (Keyword, "bold"),
    (String, "green"),
    (Number, "magenta"),
    (Name.Function, "bold underline"),
)
# Pygments reads about a megabyte in ten seconds.
_LONGEST_HIGHLIGHTED = 1 << 20


def _lexer(name: str) -> Lexer:
    try:
        # Old HTCondor wrote C++ in .C files, and a header may hold either language.
        is_cpp = name.endswith((".C", ".h", ".tcc"))
        return get_lexer_by_name("cpp", stripnl=False) if is_cpp else get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        return get_lexer_by_name("text", stripnl=False)


def plain_lines(source: str) -> list[Text]:
    return [Text(visible(line), end="") for line in source.expandtabs().removesuffix("\n").split("\n")]


def highlighted_lines(name: str, source: str) -> list[Text]:
    if len(source) > _LONGEST_HIGHLIGHTED:
        return plain_lines(source)
    lines = [Text(end="")]
    # Pygments would take a lone carriage return for a line end, and compilers do not.
    for token, text in _lexer(name).get_tokens(source.expandtabs().replace("\r", " ")):
        style = next((style for kind, style in _STYLES if is_token_subtype(token, kind)), "")
        for number, part in enumerate(text.split("\n")):
            lines += [Text(end="")] * bool(number)
            lines[-1].append(visible(part), style)
    return lines[:-1] or lines
