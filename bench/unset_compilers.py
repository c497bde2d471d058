"""Compares `unset-value` with `gfortran -O2 -Wuninitialized` and `clang -Wall`.

It plants the unset values of `planted_values.py`, and deletes assignments at random, in the files
that the compiler builds: plain Fortran and OpenCL C. It also counts each tool's warnings on those
files unchanged. A compiler's warning need not be right, so `--verbose` lists those that cuf lacks.
"""

import os
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from planted import (
    Finding,
    Trial,
    batches,
    command_for,
    copy_of,
    findings,
    parser_of,
    planted_in,
    project_of,
    read_rows,
    sample,
)
from planted_values import KINDS, UNSET, any_assignment, any_c_assignment
from plants import Kind, Project

RANDOM = [
    Kind("any assignment, Fortran", UNSET, any_assignment),
    Kind("any assignment, OpenCL", UNSET, any_c_assignment),
]
WARNING = re.compile(
    r"^(\S+):(\d+):\d+: warning: (.*uninitialized.*)", re.IGNORECASE | re.MULTILINE
)


class Compiler:
    """gfortran or clang, in a copy of a project."""

    def __init__(self, project: Project, row: dict[str, str], copy: Path) -> None:
        self.copy, self.units = copy, project.units
        self.homes = {it.name: it.path for it in project.units if it.kind == "module"}
        self.flags = [f"-D{it}" for it in row["defines"].split()]
        self.flags += [f"-I{it}" for it in [".", *row["includes"].split()]]
        self.prepared: set[Path] = set()

    def run(self, path: Path, *flags: str) -> str | None:
        if path.suffix == ".cl":
            command = [
                os.environ.get("CLANG", "clang"),
                "-x",
                "cl",
                "-cl-std=CL1.2",
                "-fsyntax-only",
            ]
            command += ["-Wall", "-fno-caret-diagnostics"]
        else:
            command = [os.environ.get("FC", "mpif90"), "-cpp", "-ffree-line-length-none", *flags]
            command += ["-fallow-argument-mismatch", "-fdiagnostics-plain-output"]
        done = subprocess.run(
            [*command, *self.flags, str(path)], cwd=self.copy, capture_output=True, check=False
        )
        return done.stderr.decode(errors="replace") if done.returncode == 0 else None

    def build_modules_for(self, path: Path) -> None:
        if path not in self.prepared:
            self.prepared.add(path)
            texts = (
                it.text for unit in self.units if unit.path == path for it in unit.specification
            )
            used = (re.match(r"use\b[\s:]*(\w+)", it) for it in texts)
            for home in {self.homes[it[1]] for it in used if it and it[1] in self.homes}:
                if home not in self.prepared:
                    self.build_modules_for(home)
                    self.run(home, "-fsyntax-only")

    def findings(self, path: Path) -> set[Finding] | None:
        """None if it refuses the file."""
        self.build_modules_for(path)
        output = self.run(path, "-O2", "-Wuninitialized", "-S", "-o", os.devnull)
        if output is None:
            return None
        warnings = WARNING.findall(output)
        return {Finding(Path(file), int(line), "unset-value", it) for file, line, it in warnings}


def compare(
    checker: Path, row: dict[str, str], project: Project, trials: list[Trial]
) -> Iterator[tuple[str, str, str]]:
    """The row and the column to count each outcome in, and a place to show."""
    with copy_of(project, row) as copy:
        compiler = Compiler(project, row, copy)
        results = {path: compiler.findings(path) for path in {it.plant.path for it in trials}}
        theirs = {path: found for path, found in results.items() if found is not None}
        if not theirs:
            return
        command = [*command_for(checker, row, sorted(theirs)), "--select=unset-value"]
        ours = findings(command, copy)
        for tool, found in [("Compiler", set().union(*theirs.values())), ("cuf", ours)]:
            for it in (it for it in found if it.code in UNSET):
                yield "Unchanged", tool, f"{project.root / it.path}:{it.line} {it.message}"
        for batch in batches([it for it in trials if it.plant.path in theirs]):
            with planted_in(copy, project, batch) as paths:
                hints = findings(command, copy, with_hints=True)
                new = {it for it in hints if not it.is_hint} - ours
                warned = {path: (compiler.findings(path) or set()) - theirs[path] for path in paths}
            for trial in batch:
                plant = trial.plant
                by_us = any(map(trial.is_caught_by, new))
                by_them = any(map(trial.is_caught_by, warned[plant.path]))
                is_hinted = any(map(trial.is_caught_by, hints))
                outcomes = {
                    "Planted": True,
                    "Compiler": by_them,
                    "cuf": by_us,
                    "Only a hint": by_them and not by_us and is_hinted,
                    "Only the compiler": by_them and not by_us and not is_hinted,
                }
                place = f"{project.root / plant.path}:{min(plant.edits)} {plant.name}"
                yield from ((trial.kind.name, it, place) for it in outcomes if outcomes[it])


def main() -> None:
    options = parser_of(__doc__).parse_args()
    rows = [it for it in read_rows(options.lists) if not re.search(options.skip, it["repo"])]
    projects = [project_of(row, options.corpus) for row in rows]
    for project in projects:
        project.defines.discard("_CUDA")
    kinds = [it for it in KINDS if it.codes == UNSET] + RANDOM
    trials: defaultdict[int, list[Trial]] = defaultdict(list)
    for kind in kinds:
        count = options.count * (4 if kind in RANDOM else 1)
        for at, trial in sample(kind, projects, count, options.seed):
            trials[at].append(trial)
    counts: Counter[tuple[str, str]] = Counter()
    for at, own in sorted(trials.items()):
        for name, column, place in compare(options.checker, rows[at], projects[at], own):
            counts[name, column] += 1
            if options.verbose and (name == "Unchanged" or column.startswith("Only")):
                print(f"{name}: {column}: {place}", flush=True)
    columns = ["Planted", "Compiler", "cuf", "Only a hint", "Only the compiler"]
    print(f"| Mistake | {' | '.join(columns)} |\n{'|---' * 6}|")
    for name in [*(it.name for it in kinds if counts[it.name, "Planted"]), "Unchanged"]:
        print(f"| {name} | {' | '.join(str(counts[name, it]) for it in columns)} |")


if __name__ == "__main__":
    main()
