"""Runs the kernels of real projects with no flags, as they are and with a fault planted.

The table is that of `ptx_coverage.py`. A run is clean if it ends, writes something and has no
finding. Each run that is not, and each planted fault that gives no finding, is listed.

A plant removes a guard on a thread's index, removes a barrier, or raises a stencil's offset. A
guard counts only if some thread of the unchanged run fails it, and an offset only if its line
runs and the arrays have a halo to pass: one that is declared or allocated, in a procedure that has a caller. A guard
or a barrier whose removal changes neither the results nor the notes is listed apart, to be read.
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
from typing import Any

from ptx_coverage import OPENCL, sources

Report = dict[str, Any]
RESULTS = ("arguments", "outputs", "notes")
HAS_KERNEL = re.compile(rb"(?i)global|\$cuf")
BARRIER = re.compile(r"\s*call +syncthreads *(\(\))?\s*$")
GUARD = re.compile(r"(\s*if *)\((.*[<>].*|.*\.[lg][te]\..*)\)( *(?:then|return)| *\w+\(.*=.*)\s*$")
SUBSCRIPTS = re.compile(r"\b(?!(?:mod|min|max|int)\b)\w+ *\([^()]*\)")
OFFSET = re.compile(r"(?<=[(,])(\s*[ijk]{1,2}\s*[+-]\s*)[1-4](?=\s*[,)])")
NEIGHBOUR = re.compile(r"^(\s*[ijk][pm]\w?\s*=\s*[ijk]\s*[+-]\s*)1\s*$")


@dataclass(frozen=True)
class Runner:
    command: list[str]
    folder: Path

    def all(self, files: list[Path]) -> tuple[list[Report], list[str]]:
        """The reports, and the errors of the kernels that have none."""
        done = self.start(["--all", *map(str, files)], b"")
        errors = done.stderr.decode().splitlines()
        reports = [json.loads(it) for it in done.stdout.splitlines()]
        return reports, [it for it in errors if re.match(r"error: \S+:\d+:", it)]

    def changed(self, kernel: Report, number: int, line: str) -> Report:
        lines = self.lines(kernel)
        source = "\n".join([*lines[:number], line, *lines[number + 1 :]]).encode("latin-1")
        done = self.start(["--stdin-filename", kernel["file"], f"--line={kernel['line']}"], source)
        return dict(json.loads(done.stdout or '{"findings": [], "notes": [], "grid": [0]}'))

    def lines(self, kernel: Report) -> list[str]:
        return Path(self.folder, kernel["file"]).read_text("latin-1").split("\n")

    def start(self, arguments: list[str], source: bytes) -> subprocess.CompletedProcess[bytes]:
        command = [*self.command, "--device=cpu", "--output-format=json", *arguments]
        return subprocess.run(
            command, cwd=self.folder, input=source, capture_output=True, check=False
        )


def verdict(report: Report) -> tuple[str, str]:
    doubts = [it for it in report["notes"] if it.startswith("possible ")]
    if report["findings"]:
        first = report["findings"][0]
        reason = f"{first['code']} at {first['line']}: {first['message']}"
        return "has a finding" if report["grid"][0] else "does not compile", reason
    if not report["runs"]:
        return "does not end", " ".join(doubts[:1])
    if not report["outputs"] or any("wrote nothing" in it for it in report["notes"]):
        return ("clean", "") if report["printed"] else ("writes nothing", " ".join(doubts[:1]))
    return ("clean, with a doubt", doubts[0]) if doubts else ("clean", "")


def body(lines: list[str], first: int) -> Iterator[tuple[int, str]]:
    """The lines of a kernel or a kernel loop, in lower case and with no comments."""
    is_loop, depth = "$cuf" in lines[first].lower(), 0
    for number in range(first + 1, len(lines)):
        line = lines[number].lower().split("!")[0].rstrip()
        depth += bool(re.match(r"\s*(\w+\s*:\s*)?do\b", line))
        ends_loop = bool(re.match(r"\s*end *do\b", line))
        depth -= ends_loop
        if is_loop and ends_loop and depth == 0 or re.match(r"\s*end *subroutine", line):
            return
        yield number, line


def words_of(text: str) -> set[str]:
    """But for those of subscripts, since what an array holds is no index."""
    return set(re.findall(r"\w+", SUBSCRIPTS.sub("", text)))


def plants(runner: Runner, kernel: Report) -> Iterator[tuple[str, int, str, str]]:
    """Each plant's kind, line number and line, and a line that stops if it matters."""
    indices = {"threadidx", "blockidx"}
    for number, line in body(runner.lines(kernel), kernel["line"] - 1):
        words = words_of(line)
        if (assigned := re.match(r"\s*(\w+)\s*=", line)) and words & indices:
            indices.add(assigned[1])
        if BARRIER.match(line):
            yield "barrier", number, "", ""
        elif (guard := GUARD.match(line)) and guard[2].count("(") == guard[2].count(")"):
            if words_of(guard[2]) & indices:
                leaves = "return" in guard[3]
                fails = guard[2] if leaves else f".not. ({guard[2]})"
                edited = f"{guard[1]}({'.false.' if leaves else '.true.'}){guard[3]}"
                yield "guard", number, edited, f"if ({fails}) error stop; {line}"
        elif not re.match(r"\s*(#|real|integer|do\b|if\b)|.*\b(mod|min|max|real)\(", line):
            for pattern in (OFFSET, NEIGHBOUR):
                if pattern.search(line):
                    yield (
                        "offset",
                        number,
                        pattern.sub(r"\g<1>9", line, count=1),
                        f"error stop; {line}",
                    )


def plant(runner: Runner, kernels: list[Report], most: int, seed: int) -> Iterator[tuple[str, str]]:
    """Tries up to `most` plants of each kind in one project, in as many kernels as it can."""
    chance, tried = chance_for(seed, runner.folder.name), Counter[str]()
    turns = []
    for kernel in kernels:
        found = list(plants(runner, kernel))
        if any("as the kernel needs" in it["source"] for it in kernel["arguments"]):
            found = [it for it in found if it[0] != "offset"]
        chance.shuffle(found)
        turns += [(turn + chance.random(), kernel, it) for turn, it in enumerate(found)]
    for _, kernel, (kind, number, line, probe) in sorted(turns, key=lambda it: it[0]):
        tried[kind] += 1
        if tried[kind] > most:
            continue
        report = runner.changed(kernel, number, line)
        if not report["grid"][0]:
            continue
        place = f"{runner.folder.name}: {kernel['file']}:{number + 1}"
        if report["findings"]:
            yield f"planted {kind}", "found"
        elif probe and "trap" not in runner.changed(kernel, number, probe).get("text", ""):
            continue
        elif kind != "offset" and all(report[it] == kernel[it] for it in RESULTS):
            print(f"{place}: {kind} changes no result", flush=True)
            yield f"harmless {kind}", "clean"
        else:
            notes = [it for it in report["notes"] if it.startswith(("possible ", "chose again"))]
            print(f"{place}: {kind} missed: {notes[:1]}", flush=True)
            yield f"planted {kind}", "noted" if notes else "missed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--cuf-run", type=Path, required=True)
    parser.add_argument("--only", default="", help="a pattern for the projects to take")
    parser.add_argument("--share", type=float, default=1, help="of the files, picked at random")
    parser.add_argument("--planted", type=int, default=8, help="of each kind, in each project")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--reports", type=Path, help="a file that takes every report's text")
    args = parser.parse_args()

    totals: Counter[tuple[str, str]] = Counter()
    seen: set[Path] = set()
    texts = []
    for row in csv.DictReader(args.table.read_text().splitlines(), delimiter="\t"):
        folder = args.corpus.resolve() / row["repo"].replace("/", "+")
        if not folder.is_dir() or not re.search(args.only, row["repo"]):
            continue
        options = {"defines": "-D", "includes": "-I", "exclude": "--exclude="}
        flags = [flag + word for key, flag in options.items() for word in row.get(key, "").split()]
        flags += ["--default-real-8"] if "-r8" in row["notes"] else []
        runner = Runner([str(args.cuf_run.resolve()), *flags], folder)
        files = [it for it in sources(folder, row) if it not in seen]
        files = [it for it in files if HAS_KERNEL.search(it.read_bytes())]
        seen.update(files)
        files = [it for it in files if chance_for(args.seed, it.name).random() < args.share]
        reports, errors = runner.all(files) if files else ([], [])
        for error in errors:
            print(f"{row['repo']}: {error}", flush=True)
            totals["kernel", "is refused"] += 1
        clean = []
        # Regions of OpenACC and OpenMP are run too, if a file has no other kernels.
        for report in reports:
            start = runner.lines(report)[report["line"] - 1].lower()
            if re.search(r"!\$(acc|omp)|do +concurrent", start):
                continue
            outcome, reason = verdict(report)
            totals["kernel", outcome] += 1
            place = f"{row['repo']}: {report['file']}:{report['line']}"
            texts.append(f"==== {place}\n{report['text']}")
            if outcome != "clean":
                print(f"{place}: {outcome}: {reason}", flush=True)
            elif Path(report["file"]).suffix not in OPENCL:
                clean.append(report)
        totals.update(plant(runner, clean, args.planted, args.seed))
    for (kind, outcome), count in sorted(totals.items()):
        share = count / sum(it for key, it in totals.items() if key[0] == kind)
        print(f"{kind}: {outcome}: {count} ({share:.1%})")
    if args.reports:
        args.reports.write_text("\n".join(texts))


def chance_for(seed: int, name: str) -> random.Random:
    return random.Random(f"{seed} {name}")


if __name__ == "__main__":
    main()
