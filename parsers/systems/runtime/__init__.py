"""What the C library, language runtimes, debuggers and shells print about a dying program."""

from tracelens.parsers.system import System
from tracelens.parsers.systems.runtime import c_library, languages, launching, python, stacks, watchers

SYSTEM = System(
    name="runtime",
    signatures=(*c_library.SIGNATURES, *languages.SIGNATURES, *launching.SIGNATURES, *watchers.SIGNATURES),
    stack_signatures=(*python.STACK_SIGNATURES, *stacks.STACK_SIGNATURES),
    # What a debugger says of source and symbols that it lacks, and a runtime of a signal that it caught.
    standard_text=r"^(?:warning: )?\d+\s+\S+: No such file or directory\.?$|^Missing separate debuginfo|"
    r"^No symbol table|<error(?: reading variable)?: |^Backtrace stopped|forrtl: error \((?:69|76|78)\)",
    launchers=r"(?:ba|da|z|t?c)?sh|time|timeout|env|nohup|numactl|taskset|torchrun",
)
