"""The numbers that Slurm writes where a signal would stand."""

from tracelens.parsers.statuses import Ending, wait_status

_NOT_SIGNALS = {
    126: "Slurm's marker for no value: the job was cancelled",
    125: "Slurm's marker for an OOM kill",
    53: "error 4021 cut to seven bits: the job's output files could not be set up",
}


def terminating_signal(number: int) -> Ending:
    if number in _NOT_SIGNALS:
        return Ending(f"{number} is no signal but {_NOT_SIGNALS[number]}.")
    return Ending(f"It was killed by signal {number}.", number)


def batch_status(status: int) -> Ending:
    return terminating_signal(status) if status in _NOT_SIGNALS else wait_status(status)
