"""Compares cuf with NVIDIA's compiler on the kernels beside this file.

Each kernel is written in CUDA Fortran and in CUDA C. nvcc, ptxas and cuobjdump must be on the PATH.

Cold is a whole run of cuf-ptx, against loading NVRTC and its first compilation. Warm is an edit and
"Show PTX" in a running cuf-ls, against a later compilation by NVRTC.
"""

import argparse
import ctypes
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from lsp_client import Client
from measure import run_once

KERNELS = Path(__file__).resolve().parent / "kernels"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def machine_instructions(ptx: str, arch: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "k.ptx"), Path(folder, "k.cubin")
        source.write_text(ptx)
        output("ptxas", f"-arch={arch}", source, "-o", cubin)
        lines = output("cuobjdump", "-sass", cubin).splitlines()
    return sum(
        1 for line in lines if re.match(r"\s+/\*[0-9a-f]{4,}\*/", line) and "NOP" not in line
    )


def nvrtc_seconds(library: Path, source: Path, arch: str) -> tuple[float, float]:
    """The cold and the warm time. It must run in a process of its own."""
    flags = [f"-arch={arch.replace('sm', 'compute')}".encode(), b"--no-cache"]
    options = (ctypes.c_char_p * len(flags))(*flags)
    marks = [time.perf_counter()]
    nvrtc = ctypes.CDLL(str(library))
    for _ in range(2):
        program = ctypes.c_void_p()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), b"k.cu", 0, None, None)
        if nvrtc.nvrtcCompileProgram(program, len(flags), options) != 0:
            raise RuntimeError(f"NVRTC failed on {source}")
        marks.append(time.perf_counter())
    return marks[1] - marks[0], marks[2] - marks[1]


def editor_seconds(server: Client, source: Path, edit: int) -> float:
    lenses = server.request("textDocument/codeLens", {"textDocument": {"uri": source.as_uri()}})
    show = next(it["command"] for it in lenses if it["command"]["title"].startswith("Show PTX"))
    text = source.read_text().replace("blockIdx", " " * edit + "blockIdx", 1)
    start = time.perf_counter()
    server.change(source, [{"text": text}])
    result = server.request("workspace/executeCommand", show)
    seconds = time.perf_counter() - start
    if ".entry" not in result["ptx"]:
        raise RuntimeError(f"cuf-ls gave no PTX for {source}")
    server.diagnostics(source)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, help="the folder of cuf-ptx and cuf-ls")
    parser.add_argument("--nvrtc", type=Path, required=True, help="the path of libnvrtc.so")
    parser.add_argument("--arch", default="sm_80")
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()
    arch = f"--arch={args.arch}"

    measures = ["Instructions", "Cold, ms", "Warm, ms"]
    print("| Kernel |", " | ".join(f"{it}: NVIDIA | Fortran | C" for it in measures), "|")
    print("|---|" + "--:|" * 9)
    rows: list[list[float]] = []
    with (
        Client([str(args.bin.resolve() / "cuf-ls"), arch], KERNELS) as server,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh,
    ):
        for c in sorted(KERNELS.glob("*.cu")):
            sources = [c.with_suffix(".cuf"), c]
            cuf_ptx = str(args.bin.resolve() / "cuf-ptx")
            ours = [[cuf_ptx, "--isolated", arch, str(source)] for source in sources]
            commands = [["nvcc", f"-arch={args.arch}", "-ptx", str(c), "-o", "-"], *ours]
            counts = [machine_instructions(output(*command), args.arch) for command in commands]
            for source in sources:
                server.open(source)
            rounds = []
            for run in range(args.runs):
                cold, warm = fresh.submit(nvrtc_seconds, args.nvrtc, c, args.arch).result()
                # The pool starts its next worker at once, which must not disturb what follows.
                time.sleep(0.3)
                our_cold = [run_once(command, KERNELS).seconds for command in ours]
                our_warm = [editor_seconds(server, source, run + 1) for source in sources]
                rounds.append([cold, *our_cold, warm, *our_warm])
            for source in sources:
                server.close(source)
            times = [1000 * statistics.median(column) for column in zip(*rounds, strict=True)]
            cells = [c.stem, *map(str, counts), *(f"{it:.1f}" for it in times)]
            print(f"| {' | '.join(cells)} |", flush=True)
            rows.append([*counts, *times])
    means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
    print("| Geometric mean |", " | ".join(f"{it:.1f}" for it in means), "|\n")
    for language, name in [(1, "Fortran"), (2, "C")]:
        size, cold, warm = (means[at + language] / means[at] for at in (0, 3, 6))
        print(f"{name}: {size:.2f} of the instructions; {1 / cold:.1f}x cold, {1 / warm:.1f}x warm")


if __name__ == "__main__":
    main()
