"""Plants one slip at a time in real CUDA Fortran, and prints how many of them cuf-check catches.

A slip misspells one use of a variable in a kernel, or drops one argument from a launch. It counts
as caught if its statement gets an error or a warning that it did not have before.
"""

import argparse
import csv
import json
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SOURCE_SUFFIXES = {".cuf", ".f90", ".f95", ".f03", ".f08"}
KERNEL_START = re.compile(r"^[^!]*attributes\s*\(\s*global\s*\).*subroutine", re.IGNORECASE)
KERNEL_END = re.compile(r"^\s*end\s*subroutine", re.IGNORECASE)
ASSIGNMENT = re.compile(r"^\s*[a-z]\w*\s*(\(.*\))?\s*=[^=>]", re.IGNORECASE)
VARIABLE = re.compile(r"(?<![\w.%'\"])[a-z]\w*(?![\w.'\"])", re.IGNORECASE)
LAUNCH = re.compile(
    r"^\s*call\s+\w+\s*<<<[^!]*?>>>\s*(?:&\s*&?\s*)?\(", re.IGNORECASE | re.MULTILINE
)
KEYWORDS = {"if", "do", "then", "kind"}


@dataclass(frozen=True)
class Slip:
    kind: str
    path: Path
    line: int
    text: str


def misspellings(path: Path, text: str) -> Iterator[Slip]:
    lines = text.split("\n")
    declared: set[str] | None = None
    for number, line in enumerate(lines):
        code = line.split("!")[0]
        if KERNEL_START.match(line):
            declared = set()
        elif declared is None or KERNEL_END.match(line):
            declared = None
        elif "::" in code:
            declared.update(name.lower() for name in VARIABLE.findall(code.split("::")[1]))
        elif ASSIGNMENT.match(code):
            for name in VARIABLE.finditer(code):
                if name[0].lower() in declared - KEYWORDS:
                    changed = f"{line[: name.end()]}qz{line[name.end() :]}"
                    whole = "\n".join([*lines[:number], changed, *lines[number + 1 :]])
                    yield Slip("misspelt variable", path, number + 1, whole)


def dropped_arguments(path: Path, text: str) -> Iterator[Slip]:
    for launch in LAUNCH.finditer(text):
        depth = 0
        for offset in range(launch.end(), len(text)):
            depth += {"(": 1, ")": -1}.get(text[offset], 0)
            if depth < 0 or depth == 0 and text[offset] == ",":
                # What follows keeps its lines.
                layout = re.sub(r"[^&\n]", " ", text[launch.end() : offset])
                rest = text[offset + (depth == 0) :]
                if text[launch.end() : offset].strip():
                    line = text.count("\n", 0, text.index("<<<", launch.start())) + 1
                    yield Slip("dropped argument", path, line, text[: launch.end()] + layout + rest)
                break


def options_of(row: dict[str, str]) -> list[str]:
    return [
        *(f"-D{define}" for define in row["defines"].split()),
        *(f"-I{folder}" for folder in row["includes"].split()),
        *(f"--exclude={path}" for path in row["exclude"].split()),
    ]


def sources_of(row: dict[str, str], root: Path) -> Iterator[Path]:
    excluded = [root / path for path in row["exclude"].split()]
    for given in (root / path for path in row["paths"].split()):
        for path in sorted(given.rglob("*")) if given.is_dir() else [given]:
            is_excluded = any(path.is_relative_to(other) for other in excluded)
            if path.suffix.lower() in SOURCE_SUFFIXES and path.is_file() and not is_excluded:
                yield path


def reported_lines(command: list[str], root: Path, path: Path, text: str) -> Counter[int]:
    command = [*command, "--output-format=json", "--stdin-filename", str(path)]
    done = subprocess.run(command, cwd=root, input=text.encode(), capture_output=True, check=False)
    found = json.loads(done.stdout)
    own = (it for it in found if root / it["file"] == path)
    return Counter(it["line"] for it in own if it["severity"] != "hint")


def is_active(command: list[str], root: Path, slip: Slip) -> bool:
    """Whether the preprocessor keeps the line, which a stray bracket there shows."""
    lines = slip.text.split("\n")
    lines[slip.line - 1] = f") {lines[slip.line - 1]}"
    return slip.line in reported_lines(command, root, slip.path, "\n".join(lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuf_check", type=Path)
    parser.add_argument("table", type=Path, help="the projects, with their paths and settings")
    parser.add_argument("checkouts", type=Path, help="holds each project as OWNER+NAME")
    parser.add_argument("--per-project", type=int, default=10, help="slips of each kind")
    arguments = parser.parse_args()
    generator = random.Random(0)
    planted: Counter[str] = Counter()
    caught: Counter[str] = Counter()
    with arguments.table.open(newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for row in rows:
        root = (arguments.checkouts / row["repo"].replace("/", "+")).resolve()
        command = [str(arguments.cuf_check.resolve()), *options_of(row)]
        texts = {path: path.read_text(errors="replace") for path in sources_of(row, root)}
        for plant in (misspellings, dropped_arguments):
            slips = [slip for path, text in texts.items() for slip in plant(path, text)]
            for slip in generator.sample(slips, min(len(slips), arguments.per_project)):
                new = reported_lines(command, root, slip.path, slip.text)
                if new:
                    new -= reported_lines(command, root, slip.path, texts[slip.path])
                if slip.line in new:
                    caught[slip.kind] += 1
                elif is_active(command, root, slip):
                    print(f"missed {slip.kind}: {slip.path}:{slip.line}")
                else:
                    continue
                planted[slip.kind] += 1
    for kind, count in planted.items():
        print(f"{kind}: {caught[kind]} of {count} caught ({caught[kind] / count:.1%})")


if __name__ == "__main__":
    main()
