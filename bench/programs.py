"""Times `cuf-run --program`: a build against gfortran's, a run with nothing to build, and a launch."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measure import run_once

SAXPY = """
module kernels
contains
  !@cuf attributes(global) &
  subroutine saxpy(x, y, a, n)
    real :: x(*), y(*)
    real, value :: a
    integer, value :: n
#ifdef _CUDA
    if (threadIdx%x <= n) y(threadIdx%x) = y(threadIdx%x) + a * x(threadIdx%x)
#else
    y(:n) = y(:n) + a * x(:n)
#endif
  end subroutine
end module

program main
  !@cuf use cudafor
  use kernels
  real, allocatable :: x(:), y(:)
  !@cuf attributes(device) :: x, y
  integer(8) :: start, finish, rate
  character(16) :: text
  call get_command_argument(1, text)
  read (text, *) length
  call get_command_argument(2, text)
  read (text, *) launches
  allocate(x(length), y(length))
  x = 1
  y = 2
  do i = 0, launches
    if (i == min(1, launches)) call system_clock(start, rate)
#ifdef _CUDA
    call saxpy<<<1, 32>>>(x, y, 2.0, 32)
#else
    call saxpy(x, y, 2.0, 32)
#endif
  end do
  call system_clock(finish)
  print *, real(finish - start) / rate / max(1, launches)
end program
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuf_run", type=lambda it: Path(it).resolve())
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryDirectory() as cache:
        folder = Path(name)
        os.environ["CUF_CACHE_DIR"] = cache
        (folder / "main.F90").write_text(SAXPY)
        ours = [str(options.cuf_run), "--program", "main.F90", "--"]
        twin = ["sh", "-c", "gfortran -O1 main.F90 -o twin && ./twin 32 0"]

        def seconds(command: Sequence[str]) -> float:
            return run_once(command, folder).seconds

        def one_round(number: int) -> tuple[float, float, float, float]:
            shutil.rmtree(Path(cache) / "programs", ignore_errors=True)
            first = seconds([*ours, "32", "0"])
            (folder / "main.F90").write_text(SAXPY.replace("y = 2", f"y = {number + 3}"))
            return seconds(twin), first, seconds([*ours, "32", "0"]), seconds([*ours, "32", "0"])

        rounds = [one_round(number) for number in range(options.runs)]
        peer, *times = map(statistics.median, zip(*rounds, strict=True))
        print(f"gfortran builds and runs the CPU twin: {peer:.3f} s")
        for what, time in zip(["empty cache", "after an edit", "unchanged"], times, strict=True):
            print(f"cuf-run, {what}: {time:.3f} s, {time / peer:.2f} times that")
        for length in (32, 50_000_000):
            command = [*ours, str(length), "20000"]
            each = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
            print(f"a launch of 32 threads over arrays of {length}: {1e6 * float(each):.1f} µs")


if __name__ == "__main__":
    main()
