"""What debuggers, shells and parents print about a process that a signal hit."""

from tracelens.parsers.failures.endings import by_signal
from tracelens.parsers.failures.vocabulary import Confidence
from tracelens.parsers.signatures import Sample, Scan, SignalRole, Signature

_SHELL_REPORT = (
    r"(?P<description>Segmentation fault|Bus error|Illegal instruction|Floating point exception|Aborted|Abort trap"
    r"|Killed|Terminated|CPU time limit exceeded|File size limit exceeded|Trace/breakpoint trap|Bad system call)"
)
_SHELL_TRIGGER = (
    "Segmentation fault|Bus error|Illegal instruction|Floating point exception|Abort(?:ed| trap)|Killed|Terminated"
    "|(?:time|size) limit exceeded|breakpoint trap|Bad system call"
)


SIGNATURES = (
    Signature(
        id="runtime.debugger-signal",
        table=by_signal,
        trigger="received signal SIG",
        pattern=r"(?:Program|Thread [\d.]+ \"{program}\") received signal {signal}",
        signal_role=SignalRole.RECEIVED,
        samples=[
            Sample(
                "Program received signal SIGSEGV, Segmentation fault.", "a process died of SIGSEGV", signal="SIGSEGV"
            )
        ],
        near_misses=["Program exited normally."],
    ),
    Signature(
        id="runtime.core-signal",
        table=by_signal,
        trigger="terminated with signal",
        pattern=r"Program terminated with signal (?:{signal}|{number})(?:, {description})?",
        signal_role=SignalRole.DIED,
        samples=[
            Sample(
                "Program terminated with signal 11, Segmentation fault.", "a process died of SIGSEGV", signal="SIGSEGV"
            )
        ],
        near_misses=["Program terminated normally"],
    ),
    Signature(
        id="runtime.handler-signal",
        table=by_signal,
        trigger="[0-9] received SIG",
        pattern=r"\b(?:PID|[Pp]rocess|pid) {pid} received {signal}",
        signal_role=SignalRole.RECEIVED,
        samples=[
            Sample(
                "PID 4410 received SIGBUS for address: 0x10", "process 4410 died of SIGBUS", pid=4410, signal="SIGBUS"
            )
        ],
        near_misses=["PID 4410 received 12 messages"],
    ),
    Signature(
        id="runtime.lldb-signal",
        table=by_signal,
        trigger="stop reason = signal",
        pattern=r"stop reason = signal {signal}",
        signal_role=SignalRole.RECEIVED,
        samples=[
            Sample(
                "* thread #1, name = 'sim', stop reason = signal SIGABRT",
                "a process aborted (SIGABRT); no line says why",
                signal="SIGABRT",
            )
        ],
        near_misses=["* thread #1, stop reason = breakpoint 1.1"],
    ),
    Signature(
        id="runtime.script-child-died",
        table=by_signal,
        trigger=_SHELL_TRIGGER,
        pattern=r"(?P<script>\S{0,300}): line \d+: {pid} "
        + _SHELL_REPORT
        + r"(?:: \d+)?(?: \(core dumped\))? ?(?:{program})?",
        signal_role=SignalRole.DIED,
        samples=[
            Sample(
                "run.sh: line 4:  4410 Killed                  ./sim",
                "sim 4410 was ended by SIGKILL; no line says why",
                script="run.sh",
                pid=4410,
                signal="SIGKILL",
            )
        ],
        near_misses=["run.sh: line 4: ./sim: Permission denied"],
    ),
    Signature(
        id="runtime.shell-child-died",
        table=by_signal,
        trigger=_SHELL_TRIGGER,
        pattern=r"^(?:\[\d+\][+-]? (?:{pid} )?)?"
        + _SHELL_REPORT
        + r"(?:: \d+)?(?: \(core dumped\))?(?:$|[ ]{3,}{program})",
        formats=("text",),
        signal_role=SignalRole.DIED,
        samples=[Sample("Segmentation fault (core dumped)", "a process died of SIGSEGV", signal="SIGSEGV")],
        near_misses=["Killed 3 of 12 particles"],
    ),
    Signature(
        id="runtime.zsh-child-died",
        table=by_signal,
        trigger=r"[0-9] +(?:segmentation fault|bus error|abort|killed|illegal hardware|floating point exc)",
        # Its "[1]" is taken off like a rank's label.
        pattern=r"^ ?(?:[+-] )?{pid} {description}",
        signal_role=SignalRole.DIED,
        samples=[
            Sample(
                "[1]    4410 segmentation fault (core dumped)  ./sim",
                "process 4410 died of SIGSEGV",
                pid=4410,
                signal="SIGSEGV",
            )
        ],
        near_misses=["[1]    4410 done  ./sim"],
    ),
    Signature(
        id="runtime.translated-segfault",
        table=by_signal,
        trigger="Speicherzugriffsfehler|Erreur de segmentation|Errore di segmentazione|Violaci",
        pattern=r"^(?:Speicherzugriffsfehler|Erreur de segmentation|Errore di segmentazione|Violaci.n de segmento)",
        signal_role=SignalRole.DIED,
        signal="SIGSEGV",
        samples=[
            Sample("Speicherzugriffsfehler (Speicherabzug geschrieben)", "a process died of SIGSEGV", signal="SIGSEGV")
        ],
        near_misses=["Kein Speicherzugriffsfehler"],
    ),
    Signature(
        id="runtime.killed-by-signal",
        table=by_signal,
        confidence=Confidence.LIKELY,
        # As one group of alternatives, it would slow the whole scan by a fifth.
        trigger="|".join(f"ed (?:by|with|from|on|through|due to) {end}" for end in ("signal", "SIG", "[A-Z]+ signal")),
        pattern=r"(?:\b(?:pid|PID|process):? \(?{pid}\)?,? (?:\(\S{1,20}\) )?(?:is |was )?)?"
        r"\b(?i:killed|died|terminated|exited|failed) (?:by|with|from|on|through|due to) "
        r"(?:signal(?: termination)?(?: =|:)? (?:{number}\b(?: \({description}\))?|(?=SIG))|signal(?: "
        r"termination)?: |(?=SIG|[A-Z]+ signal))"
        r"(?(number)|(?P<word>(?:SIG)?[A-Z]{3,6}\b|[A-Z][a-z]+(?: (?:fault|error))?))",
        signal_role=SignalRole.DIED,
        routine_signals=("SIGHUP", "SIGINT", "SIGTERM", "SIGPIPE"),
        is_fallback=True,
        samples=[
            Sample(
                "worker (pid 4410) is killed by signal: Bus error.",
                "process 4410 died of SIGBUS",
                pid=4410,
                signal="SIGBUS",
            )
        ],
        near_misses=["worker was killed by the operator"],
    ),
    Signature(
        id="runtime.signal-received",
        scan=Scan.SIGNALS,
        trigger="(?:Got|[Rr]eceived|[Cc]aught) (?:SIG|signal)",
        pattern=r"\b(?:Got|[Rr]eceived|[Cc]aught) (?:signal:? {number}\b|(?:signal )?(?P<signal>SIG[A-Z0-9]+))",
        signal_role=SignalRole.RECEIVED,
        about_writer=True,
        is_fallback=True,
        samples=[Sample("Received SIGUSR1", signal="SIGUSR1")],
        near_misses=["Received 12 signals"],
    ),
    Signature(
        id="runtime.signal-sent",
        scan=Scan.SIGNALS,
        trigger="(?:[Ss]ending|signaling job with) (?:SIG|signal)",
        pattern=r"\b(?:[Ss]ending|signaling job with) (?:signal {number}\b|(?:signal )?(?P<signal>SIG[A-Z0-9]+))(?: to "
        r"(?:pid|process) {pid})?",
        signal_role=SignalRole.SENT,
        is_fallback=True,
        samples=[Sample("Sending signal 9 to job <77>", signal="SIGKILL")],
        near_misses=["Sending mail to u1"],
    ),
)
