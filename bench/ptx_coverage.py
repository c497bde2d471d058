"""Counts the kernels of real projects that cuf-ptx compiles and ptxas accepts.

The table is tab-separated, with the columns `repo` and `paths`, and perhaps `defines`, `includes`
and `exclude`. The project OWNER/NAME is checked out in CORPUS/OWNER+NAME or CORPUS/NAME. An OpenCL
file counts only if clang accepts it. Each kernel that fails is listed, with the reason.
A row whose `use` is `directives` stands for all the Fortran of its project.
"""

import argparse
import csv
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

OPENCL = {".cl", ".opencl"}
HIP = {".hip", ".cu", ".cpp"}
FORTRAN = {".cuf", ".f90", ".f95", ".f"}
LEFT_OUT = re.compile(r"error.*: .*(an image|the image|a pipe|the pipe|device-side enqueue)")


@dataclass(frozen=True)
class Tools:
    cuf_ptx: Path
    clang: str
    arch: str
    assemble: bool
    offloaded: bool

    @property
    def marks(self) -> bytes:
        """What the text of a file with kernels may hold."""
        regions = rb"\$acc +(parallel|kernels|serial)|\$omp +target|do +concurrent"
        return b"(?i)" + (regions if self.offloaded else rb"global|\$cuf|include")


def run(folder: Path, *command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, errors="replace", check=False
    )


def sources(folder: Path, row: dict[str, str]) -> list[Path]:
    roots = [root for pattern in row.get("paths", ".").split() for root in expand(folder, pattern)]
    files = {file for root in roots for file in (root.rglob("*") if root.is_dir() else [root])}
    excluded = {root for it in row.get("exclude", "").split() for root in expand(folder, it)}
    if "defines" in row or "use" in row:
        suffixes = FORTRAN
    else:
        suffixes = HIP if row["clang_accepts"] == "n/a" else OPENCL
    return sorted(
        file
        for file in files
        if file.suffix.lower() in suffixes and excluded.isdisjoint([file, *file.parents])
    )


def expand(folder: Path, pattern: str) -> list[Path]:
    return [folder] if pattern == "." else list(folder.glob(pattern))


def attempt(tools: Tools, folder: Path, command: list[str | Path]) -> tuple[str, str]:
    """How a compilation ended, and why."""
    with tempfile.TemporaryDirectory() as scratch:
        ptx = Path(scratch, "k.ptx")
        compiled = run(folder, *command, "-o", ptx)
        if compiled.returncode != 0 or "is left out" in compiled.stderr:
            reason = " ".join(line.strip() for line in compiled.stderr.splitlines()[:3])
            return "left out" if LEFT_OUT.search(compiled.stderr) else "refused", reason
        if tools.assemble:
            assembled = run(Path(scratch), "ptxas", f"-arch={tools.arch}", ptx)
            if assembled.returncode != 0:
                return "rejected by ptxas", assembled.stderr.splitlines()[0]
    return "compiled", ""


def outcomes(tools: Tools, folder: Path, file: Path, flags: list[str]) -> Iterator[tuple[str, str]]:
    """The kind and the outcome of each kernel in a file."""
    if file.suffix in OPENCL:
        accepts = run(folder, tools.clang, "-x", "cl", "-cl-std=CL1.2", "-fsyntax-only", file)
        if accepts.returncode != 0:
            return
    elif not re.search(tools.marks, file.read_bytes()):
        return
    command: list[str | Path] = [tools.cuf_ptx, f"--arch={tools.arch}", *flags, file]
    kernels = [line.split("\t") for line in run(folder, *command, "--list").stdout.splitlines()]
    kernels = [it for it in kernels if (it[1] == "region") == tools.offloaded]
    all_compile = bool(kernels) and attempt(tools, folder, command)[0] == "compiled"
    for line, kind, name in kernels:
        outcome, reason = "compiled", ""
        if not all_compile:
            outcome, reason = attempt(tools, folder, [*command, "--kernel", name])
        if outcome not in ("compiled", "left out"):
            print(f"{file}:{line}: {name}: {outcome}: {reason}", flush=True)
        yield f"{'HIP ' if file.suffix in HIP else ''}{kind}", outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--cuf-ptx", type=Path, required=True)
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--arch", default="sm_80")
    parser.add_argument("--only", default="", help="a pattern for the projects to take")
    parser.add_argument("--no-ptxas", action="store_true")
    parser.add_argument("--offloaded", action="store_true", help="regions in place of kernels")
    parser.add_argument("--share", type=float, default=1, help="of the files, picked at random")
    parser.add_argument("--define", action="append", default=[], help="a macro for every file")
    args = parser.parse_args()
    tools = Tools(args.cuf_ptx.resolve(), args.clang, args.arch, not args.no_ptxas, args.offloaded)
    chance = random.Random(0)

    totals: Counter[tuple[str, str]] = Counter()
    for row in csv.DictReader(args.table.read_text().splitlines(), delimiter="\t"):
        names = [row["repo"].replace("/", "+"), row["repo"].split("/")[1]]
        folders = [args.corpus.resolve() / name for name in names]
        folder = next(filter(Path.is_dir, folders), None)
        if folder is None or not re.search(args.only, row["repo"]):
            continue
        if row.get("use", "directives") != "directives":
            continue
        options = {"defines": "-D", "includes": "-I", "exclude": "--exclude="}
        flags = [flag + word for key, flag in options.items() for word in row.get(key, "").split()]
        flags += [f"-D{it}" for it in args.define]
        if "-r8" in row["notes"]:
            flags.append("--default-real-8")
        for file in (it for it in sources(folder, row) if chance.random() < args.share):
            totals.update(outcomes(tools, folder, file, flags))
    for (kind, outcome), count in sorted(totals.items()):
        print(f"{kind}s {outcome}: {count}")


if __name__ == "__main__":
    main()
