"""Takes each barrier out of real kernels in turn, and counts the removals that get a new warning.

Every barrier of a file that checks without errors counts, unless another follows it at once, so
the share among barriers that are truly needed is higher than the one printed.
"""

import argparse
import json
import re
import subprocess
from collections import Counter
from pathlib import Path

BARRIER = re.compile(
    r"^[ \t]*(call +syncthreads *(\(\))?|__syncthreads *\(\) *;|barrier *\([^()]*\) *;)",
    re.IGNORECASE | re.MULTILINE,
)
SUFFIXES = {".cuf", ".f90", ".cl", ".hip", ".cu", ".cpp"}
RACES = {"missing-barrier", "data-race", "missing-atomic", "wrong-fence"}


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


def blanked(source: str, barrier: re.Match[str], filler: str) -> str:
    return source[: barrier.start(1)] + filler + source[barrier.end(1) :]


def removals(command: list[str], path: Path, source: str) -> dict[int, bool]:
    """Whether each removal is caught, by line."""
    before = check(command, path, source)
    if any(it["severity"] == "error" for it in before):
        return {}
    is_fortran = path.suffix.lower() in (".cuf", ".f90")
    caught = {}
    for barrier in BARRIER.finditer(source):
        if BARRIER.match(source[barrier.end() :].lstrip()):
            continue
        after = check(command, path, blanked(source, barrier, "continue" if is_fortran else ";"))
        is_caught = bool(races(after) - races(before))
        # A barrier in a comment or in an inactive branch can be replaced by anything.
        if is_caught or check(command, path, blanked(source, barrier, ") (")) != before:
            caught[source.count("\n", 0, barrier.start()) + 1] = is_caught
    return caught


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuf_check", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--define", action="append", default=[], help="a macro for every file")
    parser.add_argument("--verbose", action="store_true", help="list the misses")
    options = parser.parse_args()

    command = [
        str(options.cuf_check.resolve()),
        "--isolated",
        *(f"-D{it}" for it in options.define),
    ]
    total: Counter[bool] = Counter()
    seen = set()
    for folder in options.folders:
        counts: Counter[bool] = Counter()
        for path in sorted(it for it in folder.rglob("*") if it.suffix.lower() in SUFFIXES):
            source = path.read_text(errors="replace") if path.is_file() else ""
            if source in seen or not BARRIER.search(source):
                continue
            seen.add(source)
            caught = removals(command, path, source)
            counts.update(caught.values())
            if options.verbose and (missed := [str(it) for it in caught if not caught[it]]):
                print(f"  {path}: {' '.join(missed)} (of {len(caught)})")
        print(f"{folder}: {counts[True]} of {counts.total()}", flush=True)
        total += counts
    print(f"caught {total[True]} of {total.total()} ({total[True] / total.total():.1%})")


if __name__ == "__main__":
    main()
