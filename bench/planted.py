"""Plants mistakes in real projects, and prints how many of each kind cuf-check catches.

Each file `planted_*.py` beside this one lists its kinds as `KINDS`; `plants.py` has the types.
A run of the checker sees many mistakes at once, no two of which are looked for in the same lines.
"""

import argparse
import csv
import importlib
import json
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fortran_mutations import options_of
from plants import C_FAMILY, FIXED_FORM, FREE_FORM, Kind, Plant, Project


@dataclass(frozen=True)
class Finding:
    path: Path
    line: int
    code: str
    message: str
    is_hint: bool = False


@dataclass(frozen=True)
class Trial:
    kind: Kind
    plant: Plant

    def is_caught_by(self, finding: Finding) -> bool:
        plant = self.plant
        is_there = plant.seen_in is None or (
            plant.seen_in == finding.path and finding.line in plant.lines
        )
        is_named = re.search(rf"\b{plant.name}", finding.message, re.IGNORECASE)
        return is_there and finding.code in self.kind.codes and is_named is not None

    def meets(self, other: "Trial") -> bool:
        a, b = self.plant, other.plant
        if a.is_alone and a.name == b.name:
            return True
        if a.seen_in is None or b.seen_in is None:
            if a.name == b.name:
                return True
        elif (
            a.seen_in == b.seen_in and a.lines.start < b.lines.stop and b.lines.start < a.lines.stop
        ):
            return True
        return a.path == b.path and not a.edits.keys().isdisjoint(b.edits)


def all_kinds() -> list[Kind]:
    files = sorted(Path(__file__).parent.glob("planted_*.py"))
    return [kind for it in files for kind in getattr(importlib.import_module(it.stem), "KINDS", [])]


def project_of(row: dict[str, str], corpus: Path) -> Project:
    root = corpus / row["repo"].replace("/", "+")
    excluded = [root / path for path in row["exclude"].split()]
    given = [
        it
        for path in row["paths"].split()
        for it in (root.glob(path) if "*" in path else [root / path])
    ]
    found = {it for path in given for it in (path.rglob("*") if path.is_dir() else [path])}
    is_fortran = "clang_accepts" not in row and row.get("use") not in ("opencl", "hip")
    suffixes = FREE_FORM | FIXED_FORM if is_fortran else C_FAMILY
    sources = [
        path.relative_to(root)
        for path in sorted(found)
        if path.suffix.lower() in suffixes
        and path.is_file()
        and not any(path.is_relative_to(other) for other in excluded)
    ]
    if not is_fortran:
        sources = [
            it for it in sources if it.suffix == ".cl" or b"__global__" in (root / it).read_bytes()
        ]
    hosts = [
        path.relative_to(root)
        for path in sorted(found)
        if not is_fortran
        and path.suffix in C_FAMILY | {".c"}
        and re.search(rb"clSetKernelArg|clCreateKernel|(hip|cuda)Memcpy", path.read_bytes())
    ]
    defines = {"_CUDA", *(it.split("=")[0] for it in row["defines"].split())}
    return Project(root, sources, defines, hosts)


def read_rows(lists: list[Path]) -> Iterator[dict[str, str]]:
    for path in lists:
        with path.open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                yield {"paths": ".", "defines": "", "includes": "", "exclude": "", **row}


def with_edits(project: Project, trials: list[Trial]) -> dict[Path, str]:
    edited: dict[Path, list[str]] = {}
    for plant in (it.plant for it in trials):
        lines = edited.setdefault(plant.path, project.lines(plant.path))
        for number, text in plant.edits.items():
            lines[number - 1] = text
    return {path: "\n".join(lines) for path, lines in edited.items()}


def batches(trials: list[Trial]) -> list[list[Trial]]:
    found: list[list[Trial]] = []
    for trial in trials:
        free = next((it for it in found if not any(map(trial.meets, it))), None)
        if free is None:
            found.append([trial])
        else:
            free.append(trial)
    return found


def findings(command: list[str], folder: Path, with_hints: bool = False) -> set[Finding]:
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode not in (0, 1):
        raise RuntimeError(done.stderr.decode())
    found = (
        Finding(Path(it["file"]), it["line"], it["code"], it["message"], it["severity"] == "hint")
        for it in json.loads(done.stdout)
    )
    return {it for it in found if with_hints or not it.is_hint}


@contextmanager
def copy_of(project: Project, row: dict[str, str]) -> Iterator[Path]:
    def is_spare(folder: str, names: list[str]) -> list[str]:
        files = (Path(folder, name) for name in names)
        return [
            it.name
            for it in files
            if it.name == ".git" or it.is_file() and it.stat().st_size > 1 << 20
        ]

    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "project")
        tops = {
            Path(it.split("*")[0]).parts[:1] for it in f"{row['paths']} {row['includes']}".split()
        }
        for top in [()] if () in tops else tops:
            source = project.root.joinpath(*top)
            if source.is_dir():
                shutil.copytree(
                    source,
                    copy.joinpath(*top),
                    symlinks=True,
                    ignore=is_spare,
                    copy_function=shutil.copyfile,
                )
            else:
                copy.mkdir(exist_ok=True)
                shutil.copyfile(source, copy.joinpath(*top))
        for folder in [copy, *(it for it in copy.rglob("*") if it.is_dir())]:
            folder.chmod(0o755)
        (copy / "cuf.toml").touch()
        yield copy


@contextmanager
def planted_in(copy: Path, project: Project, batch: list[Trial]) -> Iterator[list[Path]]:
    """Gives the files that it has edited."""
    edited = with_edits(project, batch)
    for path, text in edited.items():
        (copy / path).write_text(text, encoding="latin-1")
    yield list(edited)
    for path in edited:
        shutil.copyfile(project.root / path, copy / path)


def command_for(checker: Path, row: dict[str, str], paths: list[Path]) -> list[str]:
    return [str(checker.resolve()), "--output-format=json", *options_of(row), *map(str, paths)]


def try_project(
    checker: Path, row: dict[str, str], project: Project, trials: list[Trial]
) -> Iterator[tuple[Trial, bool]]:
    # Only the files that can hold a finding are checked. The rest of the project is still in sight.
    is_local = all(it.plant.seen_in for it in trials)
    paths = sorted({it.plant.seen_in or Path() for it in trials}) if is_local else project.sources
    command = command_for(checker, row, paths)
    with copy_of(project, row) as copy:
        before = findings(command, copy)
        for batch in batches(trials):
            with planted_in(copy, project, batch):
                new = findings(command, copy) - before
            yield from ((trial, any(map(trial.is_caught_by, new))) for trial in batch)


def sample(
    kind: Kind, projects: list[Project], count: int, seed: int
) -> Iterator[tuple[int, Trial]]:
    """Takes places from each project in turn, so that no large one decides the figure."""
    chance = random.Random(f"{seed}{kind.name}")
    seen: set[tuple[Path, int, str]] = set()
    places = [list(kind.find(project)) for project in projects]
    for plants in places:
        chance.shuffle(plants)
    turns = [
        (turn, chance.random(), at, it)
        for at, plants in enumerate(places)
        for turn, it in enumerate(plants)
    ]
    for _, _, at, plant in sorted(turns, key=lambda it: it[:2]):
        place = (projects[at].root / plant.path, min(plant.edits), plant.name)
        if len(seen) < count and place not in seen:
            seen.add(place)
            yield at, Trial(kind, plant)


def parser_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("checker", type=Path)
    parser.add_argument("corpus", type=Path, help="holds each project as OWNER+NAME")
    parser.add_argument("lists", type=Path, nargs="+", help="TSV files of projects and their flags")
    parser.add_argument("--skip", default="^$", help="a pattern for projects to leave out")
    parser.add_argument("--count", type=int, default=30, help="places for each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    return parser


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--kinds", default="", help="a pattern for their names")
    options = parser.parse_args()

    rows = [it for it in read_rows(options.lists) if not re.search(options.skip, it["repo"])]
    projects = [project_of(row, options.corpus) for row in rows]
    kinds = [it for it in all_kinds() if re.search(options.kinds, it.name)]
    trials: defaultdict[int, list[Trial]] = defaultdict(list)
    for kind in kinds:
        for at, trial in sample(kind, projects, options.count, options.seed):
            trials[at].append(trial)
    planted: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    for at, own in sorted(trials.items()):
        for trial, is_caught in try_project(options.checker, rows[at], projects[at], own):
            planted[trial.kind.name] += 1
            caught[trial.kind.name] += is_caught
            if options.verbose and not is_caught:
                place = f"{projects[at].root / trial.plant.path}:{min(trial.plant.edits)}"
                print(f"missed: {trial.kind.name}: {place} {trial.plant.name}", flush=True)
    print("| Mistake | Planted | Caught |\n|---|---|---|")
    for name in (kind.name for kind in kinds):
        print(
            f"| {name} | {planted[name]} | {caught[name]} ({caught[name] / max(planted[name], 1):.0%}) |"
        )


if __name__ == "__main__":
    main()
