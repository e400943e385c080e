"""What the C library, language runtimes, debuggers and shells print about a dying program."""

from tracelens.parsers.system import System
from tracelens.parsers.systems.runtime import c_library, languages, python, stacks, watchers

SYSTEM = System(
    name="runtime",
    signatures=(*c_library.SIGNATURES, *languages.SIGNATURES, *watchers.SIGNATURES),
    stack_signatures=(*python.STACK_SIGNATURES, *stacks.STACK_SIGNATURES),
    launchers=r"(?:ba|da|z|t?c)?sh|time|timeout|env|nohup|numactl|taskset|torchrun",
)
