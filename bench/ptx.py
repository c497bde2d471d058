"""Compares cuf-ptx with NVIDIA's compiler on the kernels beside this file.

Each kernel is written in CUDA Fortran and in CUDA C. nvcc, ptxas and cuobjdump must be on the PATH.
"""

import argparse
import ctypes
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import run_once

KERNELS = Path(__file__).parent / "kernels"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def machine_instructions(ptx: str, arch: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "k.ptx"), Path(folder, "k.cubin")
        source.write_text(ptx)
        output("ptxas", f"-arch={arch}", source, "-o", cubin)
        lines = output("cuobjdump", "-sass", cubin).splitlines()
    return sum(1 for line in lines if re.match(r"\s+/\*[0-9a-f]{4,}\*/", line) and "NOP" not in line)


def nvrtc_seconds(nvrtc: ctypes.CDLL, source: Path, arch: str) -> float:
    """The time of the compilation alone, in a library that is already loaded."""
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), b"k.cu", 0, None, None)
    flags = [f"-arch={arch.replace('sm', 'compute')}".encode(), b"--no-cache"]
    options = (ctypes.c_char_p * len(flags))(*flags)
    start = time.perf_counter()
    status = nvrtc.nvrtcCompileProgram(program, len(flags), options)
    seconds = time.perf_counter() - start
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    if status != 0:
        raise RuntimeError(f"NVRTC failed on {source}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuf-ptx", type=Path, required=True)
    parser.add_argument("--nvrtc", type=Path, required=True, help="the path of libnvrtc.so")
    parser.add_argument("--arch", default="sm_80")
    parser.add_argument("--runs", type=int, default=11)
    args = parser.parse_args()
    nvrtc = ctypes.CDLL(args.nvrtc)

    print("| Kernel | nvcc | Fortran | C | NVRTC, ms | Fortran, ms | C, ms |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios: list[list[float]] = []
    for c in sorted(KERNELS.resolve().glob("*.cu")):
        ours = [
            [str(args.cuf_ptx.resolve()), "--isolated", f"--arch={args.arch}", str(source)]
            for source in (c.with_suffix(".cuf"), c)
        ]
        theirs = ["nvcc", f"-arch={args.arch}", "-ptx", str(c), "-o", "-"]
        counts = [machine_instructions(output(*command), args.arch) for command in (theirs, *ours)]
        rounds = [
            [nvrtc_seconds(nvrtc, c, args.arch), *(run_once(it, KERNELS).seconds for it in ours)]
            for _ in range(args.runs)
        ]
        times = [statistics.median(column) for column in zip(*rounds, strict=True)]
        cells = [c.stem, *map(str, counts), *(f"{1000 * seconds:.1f}" for seconds in times)]
        print(f"| {' | '.join(cells)} |", flush=True)
        ratios.append([n / counts[0] for n in counts[1:]] + [times[0] / t for t in times[1:]])
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    print(f"\nInstructions, as a share of nvcc's: Fortran {means[0]:.2f}, C {means[1]:.2f}")
    print(f"Speed, as a multiple of NVRTC's: Fortran {means[2]:.1f}, C {means[3]:.1f}")


if __name__ == "__main__":
    main()
