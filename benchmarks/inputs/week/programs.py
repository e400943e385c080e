"""What the users run, and what it prints while all is well."""

import random
from typing import NamedTuple


class Program(NamedTuple):
    command: str
    banner: str
    step: str
    farewell: str

    def progress(self, rng: random.Random) -> list[str]:
        steps = [self.step.format(n=n, x=rng.random() / n, y=rng.random() * 900) for n in range(1, rng.randint(4, 50))]
        return [*self.banner.split("\n"), *steps]


TRAINING = Program(
    "python3",
    "GPU available: True (cuda), used: True\nTPU available: False, using: 0 TPU cores\n"
    "LOCAL_RANK: 0 - CUDA_VISIBLE_DEVICES: [0]",
    "epoch {n}: train loss {x:.4f}, {y:.1f} samples/s",
    "Training finished",
)
ANALYSIS = Program("python3", "Reading the list of samples", "INFO:analysis:chunk {n} took {y:.1f} s", "Wrote results")
COMPILED = (
    Program(
        "lmp",
        "LAMMPS (2 Aug 2023)\n  using 1 OpenMP thread(s) per MPI task\nSetting up Verlet run ...\n"
        "  Unit style    : lj\n  Current step  : 0\n   Step          Temp          E_pair",
        "{n:8}00   {x:.8f}    -{y:.5f}",
        "Dangerous builds = 0",
    ),
    Program(
        "simpleFoam",
        "Create time\nCreate mesh for time = 0\nSelecting turbulence model type RAS\nStarting time loop",
        "GAMG:  Solving for p, Initial residual = {x:.6g}, Final residual = {x:.3e}, No Iterations {n}",
        "End",
    ),
    Program(
        "pw.x",
        "     Parallel version (MPI), running on    16 processors\n     Self-consistent Calculation",
        "     iteration #{n:3}     ecut=    60.00 Ry     beta= 0.70\n     estimated scf accuracy    <  {x:15.8f} Ry",
        "   JOB DONE.",
    ),
    Program(
        "wrf.exe",
        "WRF V4.5.1 MODEL\n Ntasks in X            4 , ntasks in Y            4",
        "Timing for main: time 2020-06-01_00:{n:02}:00 on domain   1:    {x:.5f} elapsed seconds",
        "wrf: SUCCESS COMPLETE WRF",
    ),
)
