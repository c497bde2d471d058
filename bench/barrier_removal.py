"""Takes each barrier out of real kernels in turn, and counts the removals that get a new warning.

Many barriers are not needed. One counts as needed if cuf-run's CPU device, on inputs of its own
choice, finds a race without it that it does not find with it. Kernels that it cannot run count
only among all barriers.
"""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

BARRIER = re.compile(
    r"^[ \t]*(call +syncthreads *(\(\))?|__syncthreads *\(\) *;|barrier *\([^()]*\) *;)",
    re.IGNORECASE | re.MULTILINE,
)
SUFFIXES = {".cuf", ".f90", ".cl", ".hip", ".cu", ".cpp"}
RACES = {"missing-barrier", "data-race", "missing-atomic", "wrong-fence"}


class Removal(NamedTuple):
    line: int
    is_caught: bool
    is_needed: bool


def check(command: list[str], path: Path, source: str) -> list[dict[str, str]]:
    done = subprocess.run(
        [*command, "--output-format", "json", "--stdin-filename", path.name],
        cwd=path.parent,
        input=source.encode(),
        stdout=subprocess.PIPE,
        check=False,
    )
    return list(json.loads(done.stdout))


def races(found: list[dict[str, str]]) -> set[str]:
    return {it["line"] for it in found if it["severity"] == "warning" and it["code"] in RACES}


def run_races(command: list[str], path: Path, source: str, line: int) -> set[str] | None:
    """The lines that race in a run of the kernel at `line`, if it runs to its end."""
    options = ["--device", "cpu", "--timeout", "2", "--line", str(line), "--output-format", "json"]
    done = subprocess.run(
        [str(Path(command[0]).with_name("cuf-run")), *command[1:], *options]
        + ["--stdin-filename", path.name],
        cwd=path.parent,
        input=source.encode(),
        capture_output=True,
        check=False,
    )
    report = json.loads(done.stdout or "{}")
    if not report.get("runs"):
        return None
    return {it["line"] for it in report["findings"] if it["code"] == "data-race"}


def blanked(source: str, barrier: re.Match[str], filler: str) -> str:
    return source[: barrier.start(1)] + filler + source[barrier.end(1) :]


def removals(command: list[str], path: Path, source: str) -> Iterator[Removal]:
    before = check(command, path, source)
    if any(it["severity"] == "error" for it in before):
        return
    filler = "continue" if path.suffix.lower() in (".cuf", ".f90") else ";"
    for barrier in BARRIER.finditer(source):
        # A barrier in a comment or in an inactive branch can be replaced by anything.
        if check(command, path, blanked(source, barrier, ") (")) == before:
            continue
        line, without = source.count("\n", 0, barrier.start()) + 1, blanked(source, barrier, filler)
        is_caught = bool(races(check(command, path, without)) - races(before))
        racing = run_races(command, path, without, line)
        known = run_races(command, path, source, line) if racing else None
        yield Removal(
            line, is_caught, is_needed=bool(racing and known is not None and racing - known)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuf_check", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--define", action="append", default=[], help="a macro for every file")
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    options = parser.parse_args()

    command = [str(options.cuf_check.resolve()), *(f"-D{it}" for it in options.define)]
    everything: list[Removal] = []
    seen = set()
    for path in sorted(it for folder in options.folders for it in folder.rglob("*")):
        is_source = path.suffix.lower() in SUFFIXES and path.is_file()
        source = path.read_text(errors="replace") if is_source else ""
        if source in seen or not BARRIER.search(source):
            continue
        seen.add(source)
        for removal in removals(command, path, source):
            everything.append(removal)
            if options.verbose and removal.is_needed and not removal.is_caught:
                print(f"missed {path}:{removal.line}", flush=True)
    for kind, some in (("needed", [it for it in everything if it.is_needed]), ("all", everything)):
        caught = sum(it.is_caught for it in some)
        print(f"{kind} barriers: caught {caught} of {len(some)} ({caught / len(some):.1%})")


if __name__ == "__main__":
    main()
