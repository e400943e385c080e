"""What the C library, language runtimes, debuggers and shells print about a dying program."""

from tracelens.parsers.records import System
from tracelens.parsers.signatures import Confidence, Kind, Scan, SignalRole, Signature

_MALLOC_ERROR = (
    r"(?:free|malloc|realloc|munmap_chunk|malloc_consolidate|tcache_thread_shutdown|_int_malloc|mremap_chunk)\(\): "
    r"(?:invalid|corrupt|memory corr|double free|unaligned|unsorted|mismatch|smallbin|largebin|too many)[\w ()>-]{0,50}"
    r"|double free or corruption \([!\w]+\)|corrupted (?:size vs\. prev_size|double-linked list)"
)
_SHELL_REPORT = (
    r"(?P<description>Segmentation fault|Bus error|Illegal instruction|Floating point exception|Aborted|Abort trap"
    r"|Killed|Terminated|CPU time limit exceeded|File size limit exceeded|Trace/breakpoint trap|Bad system call)"
)
_SHELL_TRIGGER = (
    "Segmentation fault|Bus error|Illegal instruction|Floating point exception|Abort(?:ed| trap)|Killed|Terminated"
    "|(?:time|size) limit exceeded|breakpoint trap|Bad system call"
)
# The schedulers run a copy of the job's script, under the job's id.
_JOB_SCRIPT = r"(?:(?:mom_priv/jobs/|/job0*)(?P<script_job>\d{1,12})(?:\.[\w.-]*SC|/slurm_script))?"

# ruff: noqa: E501
# fmt: off
_RULES = (
    Signature(Kind.HEAP_DAMAGE, "glibc detected",
         r"glibc detected [*\\]+ (?:{program}: )?(?P<detail>[^*]{1,80}?): (?:0x[0-9a-f]+)",
         "*** glibc detected *** /opt/bin/sim: free(): invalid pointer: 0x0000000001a2b3c0 ***",
         role=SignalRole.DIED, signal="SIGABRT"),
    Signature(Kind.HEAP_DAMAGE, "Error in [`']",
         r"Error in [`']{program}[^'\n]{0,200}': (?P<detail>[^*]{1,80}?): 0x[0-9a-f]+",
         "*** Error in `./sim': double free or corruption (out): 0x0000000001a2b3c0 ***", role=SignalRole.DIED,
         signal="SIGABRT"),
    Signature(Kind.HEAP_DAMAGE, r"(?:free|lloc|chunk|date|down)\(\): |double free or|corrupted (?:size vs|double-l)",
         rf"(?P<detail>{_MALLOC_ERROR})(?![^*\n]{{0,60}}: 0x)", "malloc(): corrupted top size",
         role=SignalRole.DIED, signal="SIGABRT"),
    Signature(Kind.CRASHED, r"(?:smashing|overflow) detected",
         r"\* (?P<detail>(?:stack smashing|buffer overflow) detected) [*\\]+(?:: (?:<unknown>|{program}) terminated)?",
         "*** stack smashing detected ***: ./sim terminated", role=SignalRole.DIED, signal="SIGABRT"),
    Signature(Kind.CRASHED, "' failed",
         r"(?:^|\s){program}: \S{1,300}:\d+: [^\n]{0,500}?(?P<detail>Assertion [`'][^\n]{1,300}?' failed)",
         "sim: grid.c:40: refine: Assertion `n > 0' failed.", role=SignalRole.DIED, signal="SIGABRT"),

    Signature(Kind.SIGNALLED, "received signal SIG", r"(?:Program|Thread [\d.]+ \"{program}\") received signal {signal}",
         "Program received signal SIGSEGV, Segmentation fault.", role=SignalRole.RECEIVED),
    Signature(Kind.ENDED, "terminated with signal",
         r"Program terminated with signal (?:{signal}|{number})(?:, {description})?",
         "Program terminated with signal 11, Segmentation fault.", role=SignalRole.DIED),
    Signature(Kind.SIGNALLED, "[0-9] received SIG", r"\b(?:PID|[Pp]rocess|pid) {pid} received {signal}",
         "PID 4410 received SIGBUS for address: 0x10", role=SignalRole.RECEIVED),

    Signature(Kind.SIGNALLED, "stop reason = signal", r"stop reason = signal {signal}",
         "* thread #1, name = 'sim', stop reason = signal SIGABRT", role=SignalRole.RECEIVED),
    Signature(Kind.SIGNALLED, r"forrtl: [a-z]+ \(", r"forrtl: \w+ \(\d+\): [^\n]{0,40}?\b(?P<signal>SIG[A-Z]+)",
         "forrtl: error (78): process killed (SIGTERM)", role=SignalRole.RECEIVED),
    Signature(Kind.SIGNALLED, r"forrtl: [a-z]+ \(", r"forrtl: \w+ \((?:65|7[1235])\): (?P<detail>[a-z ]+)",
         "forrtl: error (73): floating divide by zero", role=SignalRole.RECEIVED, signal="SIGFPE"),
    Signature(Kind.SIGNALLED, r"forrtl: [a-z]+ \(", r"forrtl: \w+ \(168\)",
         "forrtl: severe (168): Program Exception - illegal instruction", role=SignalRole.RECEIVED, signal="SIGILL"),
    Signature(Kind.ENDED, "Process terminating with",
         r"=={pid}== Process terminating with default action of signal {number} \({signal}\)",
         "==4410== Process terminating with default action of signal 11 (SIGSEGV)", role=SignalRole.DIED),
    Signature(Kind.CRASHED, "Sanitizer: (?:SEGV|BUS|FPE|ILL|ABRT)",
         r"=={pid}== ?ERROR: \w+Sanitizer: {signal} on unknown address(?: {address})?",
         "==4410==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008", role=SignalRole.RECEIVED),
    Signature(Kind.CRASHED, "Fatal Python error", r"Fatal Python error: {description}", "Fatal Python error: Bus error",
         role=SignalRole.RECEIVED),
    Signature(Kind.SIGNALLED, "Caught signal number", r"Caught signal number {number} {signal}",
         "[0]PETSC ERROR: Caught signal number 11 SEGV: Segmentation Violation", role=SignalRole.RECEIVED),

    # A shell names the job that it lost; at a prompt the description stands alone on its line.
    Signature(Kind.ENDED, _SHELL_TRIGGER,
         _JOB_SCRIPT + r": line \d+: {pid} " + _SHELL_REPORT + r"(?:: \d+)?(?: \(core dumped\))? ?(?:{program})?",
         "run.sh: line 4:  4410 Killed                  ./sim", role=SignalRole.DIED),
    Signature(Kind.ENDED, _SHELL_TRIGGER,
         r"^(?:\[\d+\][+-]? (?:{pid} )?)?" + _SHELL_REPORT + r"(?:: \d+)?(?: \(core dumped\))?(?:$|[ ]{3,}{program})",
         "Segmentation fault (core dumped)", role=SignalRole.DIED, formats=("text",)),

    Signature(Kind.HEAP_DAMAGE, "Sanitizer: (?:heap-|attempting|alloc-)",
         r"=={pid}== ?ERROR: \w+Sanitizer: (?P<detail>heap-[\w-]+|attempting (?:double-)?free|alloc-dealloc-mismatch)",
         "==4410==ERROR: AddressSanitizer: heap-use-after-free on address 0x10", says="misused the heap ({detail})"),
    Signature(Kind.HEAP_DAMAGE, r"Invalid free\(|free'd|after a block",
         r"=={pid}== (?:(?P<detail>Invalid free)|Address \S+ is [\d,]+ bytes (?P<where>inside a block of size "
         r"[\d,]+ free'd|after a block))", "==4410== Invalid free() / delete / delete[] / realloc()",
         says="misused the heap[ ({detail})][: an access {where}]"),
    Signature(Kind.HEAP_DAMAGE, r"\) malloc: ",
         r"{program}\({pid}(?:,\w+)?\) malloc: (?:\*\*\* error for object \S+ |(?=Heap corr|Incorrect "
         r"checksum))(?P<detail>[A-Za-z\s-]{1,45}?)"
         r"(?=\s*(?:$(?!\n[a-z]+\s)|[:,.(\d]|\n\S+\())",
         "sim(4410,0x1e0) malloc: *** error for object 0x10: double free"),
    Signature(Kind.CRASHED, "terminate called", r"terminate called after throwing an instance of '(?P<detail>[^']{1,200})'",
         "terminate called after throwing an instance of 'std::bad_alloc'",
         says="threw {detail}, and nothing caught it"),
    Signature(Kind.FATAL, "Fortran runtime error|forrtl: severe",
         r"(?:Fortran runtime error|forrtl: severe \((?!(?:174|168|65|7[1235])\))\d+\)): (?P<detail>[^\n]{1,160})",
         "Fortran runtime error: End of file", says="stopped on a runtime error: {detail}"),
    Signature(Kind.DETAIL, "Fortran runtime error",
         r"^At line (?P<source_line>\d+) of file (?P<source>\S+)[^\n]*\s+Fortran runtime error",
         "At line 9 of file io.f90\nFortran runtime error: End of file", says="was at {source}:{source_line}"),

    Signature(Kind.ENDED, r"[0-9] +(?:segmentation fault|bus error|abort|killed|illegal hardware|floating point exc)",
         r"^\[\d+\] (?:[+-] )?{pid} {description}", "[1]    4410 segmentation fault (core dumped)  ./sim",
         role=SignalRole.DIED),
    Signature(Kind.ENDED, "Speicherzugriffsfehler|Erreur de segmentation|Errore di segmentazione|Violaci",
         r"^(?:Speicherzugriffsfehler|Erreur de segmentation|Errore di segmentazione|Violaci.n de segmento)",
         "Speicherzugriffsfehler (Speicherabzug geschrieben)", role=SignalRole.DIED, signal="SIGSEGV"),
    Signature(Kind.ENDED, "died with <Signals", r"died with <Signals\.{signal}: {number}>",
         "CalledProcessError: Command 'sim' died with <Signals.SIGKILL: 9>.", role=SignalRole.DIED),
    Signature(Kind.ENDED,
         "(?:[Kk]illed|[Dd]ied|[Tt]erminated|[Ee]xited|failed) (?:by|with|from|on|through|due to) (?:signal|SIG|"
         "[A-Z]+ signal)",
         r"(?:\b(?:pid|PID|process):? \(?{pid}\)?,? (?:\(\S{1,20}\) )?(?:is |was )?)?"
         r"\b(?i:killed|died|terminated|exited|failed) (?:by|with|from|on|through|due to) "
         r"(?:signal(?: termination)?(?: =|:)? (?:{number}\b(?: \({description}\))?|(?=SIG))|signal(?: "
         r"termination)?: |(?=SIG|[A-Z]+ signal))"
         r"(?(number)|(?P<word>(?:SIG)?[A-Z]{3,6}\b|[A-Z][a-z]+(?: (?:fault|error))?))",
         "worker (pid 4410) is killed by signal: Bus error.", role=SignalRole.DIED, is_fallback=True,
         confidence=Confidence.LIKELY, routine_signals=("SIGHUP", "SIGINT", "SIGTERM", "SIGPIPE")),
    Signature(Kind.SIGNALLED, "(?:Got|[Rr]eceived|[Cc]aught) (?:SIG|signal)",
         r"\b(?:Got|[Rr]eceived|[Cc]aught) (?:signal:? {number}\b|(?:signal )?(?P<signal>SIG[A-Z0-9]+))",
         "Received SIGUSR1", role=SignalRole.RECEIVED, about_writer=True, is_fallback=True, scan=Scan.SIGNALS),
    Signature(Kind.SIGNALLED, "(?:[Ss]ending|signaling job with) (?:SIG|signal)",
         r"\b(?:[Ss]ending|signaling job with) (?:signal {number}\b|(?:signal )?(?P<signal>SIG[A-Z0-9]+))(?: to "
         r"(?:pid|process) {pid})?", "Sending signal 9 to job <77>", role=SignalRole.SENT, is_fallback=True,
         scan=Scan.SIGNALS),
)
# fmt: on

SYSTEM = System(name="runtime", signatures=_RULES)
