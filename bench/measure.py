"""Times commands, and reads their peak memory."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def run_once(command: Sequence[str], folder: Path) -> Cost:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    # Status 1 only means that the tool found something.
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise RuntimeError(f"{command[0]} failed in {folder}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def side_by_side(commands: Sequence[Sequence[str]], folder: Path, runs: int) -> list[Cost]:
    """Each command's median cost. They take turns, so that a busy machine slows all alike."""
    rounds = [[run_once(command, folder) for command in commands] for _ in range(runs)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            statistics.median(cost.mebibytes for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]
