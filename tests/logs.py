"""Writes logs in each format, all of one day."""


def slurm(*records):
    return "".join(f"[2024-01-02T{record}\n".replace(" ", "] ", 1) for record in records)


def condor(*records):
    return "".join(f"01/02/24 {record}\n" for record in records)


def syslog(*records):
    return "".join(f"2024-01-02T{record}\n".replace(" ", "+00:00 ", 1) for record in records)


def pbs(daemon, *records):
    return "".join(f"01/02/2024 {record}\n".replace("|", f";0008;{daemon};Job;") for record in records)


def gdb(*functions, signal="SIGSEGV"):
    header = f"Program received signal {signal}, Fault.\n" if signal else ""
    return header + "".join(
        f"#{number}  0x{0x400100 + number:016x} in {name} ()\n" for number, name in enumerate(functions)
    )


def traceback(exception, function="fit", label=""):
    lines = [
        "Traceback (most recent call last):",
        '  File "/home/u1/run.py", line 9, in <module>',
        f"    {function}()",
        f'  File "/home/u1/run.py", line 4, in {function}',
        "    step()",
        exception,
    ]
    return "".join(f"{label}{line}\n" for line in lines)
