"""What Grid Engine's accounting, qacct, mails and messages say of the lives of jobs."""

from tracelens.parsers.history import History, JobState, JobStep, JobWording, Witness

_JOB = r"(?P<job>\d{1,12}(?:\.\d{1,9})?)"
_HOST = r"(?P<nodes>\w[\w.-]*(?<![.]))"
# The field `failed`. With 0 and 100 the exit status decides, 24 and 25 put the job back in the queue, and 37 is any
# of three limits. The other codes below 40 say at which point of its start or end it failed.
_FAILED = {str(code): JobState.FAILED for code in range(1, 40) if code != 37}
_FAILED |= {"24": JobState.PENDING, "25": JobState.PENDING}

_ACCOUNTS = (
    JobWording(
        step=JobStep.ACCOUNTED,
        witness=Witness.ACCOUNTING,
        states=_FAILED,
        trigger=":1[0-9]{9,12}:[0-9]{1,13}:[0-9]{1,13}:[0-9]{1,3}:[0-9]{1,3}:",
        pattern=rf"\A[^:\s]+:{_HOST}:[^:\n]*:(?P<user>[^:\n]*):(?P<name>[^:\n]*):(?P<job>\d{{1,12}}):[^:\n]*:-?\d+:\d+:"
        r"(?:(?P<start>\d{10})\d*|0):(?:(?P<end>\d{10})\d*|0):(?P<state>\d+):(?P<status>\d{1,3}):",
        fields=(r"\A(?:[^:\n]*:){35}(?P<task>[1-9]\d{0,8}):",),
    ),
    JobWording(
        step=JobStep.ACCOUNTED,
        witness=Witness.ACCOUNTING,
        states=_FAILED,
        trigger="^qname  ",
        pattern=r"^qname +\S",
        is_printout=True,
        fields=(
            r"^jobnumber +(?P<job>\d{1,12})",
            r"^taskid +(?P<task>\d{1,9})",
            rf"^hostname +{_HOST}",
            r"^owner +(?P<user>\S+)",
            r"^jobname +(?P<name>\S+)",
            r"^start_time +(?P<start>.*)",
            r"^end_time +(?P<end>.*)",
            r"^failed +(?P<state>\d+)(?: *: *(?P<reason>.*))?",
            r"^exit_status +(?P<status>\d{1,3})",
        ),
    ),
    JobWording(
        step=JobStep.ACCOUNTED,
        witness=Witness.ACCOUNTING,
        trigger=r"\) (?:Aborted|Complete)",
        pattern=rf"^Job(?:-array task)? {_JOB} \((?P<name>.{{1,200}})\) (?:Aborted|Complete)",
        is_printout=True,
        fields=(
            r"^ *User += (?P<user>\S+)",
            rf"^ *Host += {_HOST}",
            r"^ *Start Time += (?P<start>.*)",
            r"^ *End Time += (?P<end>.*)",
            r"^ *Exit Status += (?P<status>-?\d{1,3})",
        ),
    ),
)
_MESSAGES = (
    JobWording(step=JobStep.EXITED, trigger="finished on host", pattern=rf"job {_JOB} finished on host {_HOST}"),
    JobWording(
        step=JobStep.EXITED,
        trigger="died through signal",
        pattern=rf"(?:failed on host {_HOST} [^\n]{{0,200}}?)?job {_JOB} died through signal \w+ \("
        r"(?P<signal>\d{1,3})\)",
    ),
    JobWording(
        step=JobStep.EXITED,
        state=JobState.FAILED,
        trigger="failed on host",
        pattern=rf"job {_JOB} failed on host {_HOST} (?![^\n]*died through signal)(?P<reason>[^\n]{{1,300}})",
    ),
    JobWording(step=JobStep.REQUEUED, trigger="rescheduling job", pattern=rf"rescheduling job {_JOB}"),
    JobWording(
        step=JobStep.CANCEL_ASKED,
        trigger="for deletion|has deleted job",
        pattern=rf"(?P<by>[\w.-]+)(?:@\S+)? has (?:registered the job(?:-array task)?|deleted job) {_JOB}",
    ),
)

HISTORY = History(system="Grid Engine", wordings=(*_ACCOUNTS, *_MESSAGES))
