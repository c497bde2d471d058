"""Scores the GPU rules on the unannotated OpenCL tests of mc-imperial/gpuverify.

A test counts as faulty if its header expects a race or barrier divergence. Its comments, which give
the launch, mean nothing to cuf-check.
"""

import argparse
import json
import re
import subprocess
from pathlib import Path

ANNOTATION = re.compile(
    r"\b__(requires|ensures|assert|assume|axiom|invariant|\w+_(invariant|assert|requires|ensures)\w*"
    r"|read|write|reads_from|writes_to|read_offset_bytes|atomic_has_taken_value)\s*\("
)


def label(source: str) -> str | None:
    """`pass`, `faulty`, or nothing for a test of something else."""
    header = source.split("\n\n")[0]
    if ANNOTATION.search(source):
        return None
    if header.lower().startswith("//pass"):
        return "pass"
    is_fault = "NOT_ALL_VERIFIED" in header and re.search(
        r"race|non-uniform|diverge", header.split("\n", 2)[-1]
    )
    return "faulty" if is_fault else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuf_check", type=Path)
    parser.add_argument("testsuite", type=Path)
    parser.add_argument("--verbose", action="store_true", help="list misses and false warnings")
    options = parser.parse_args()

    labels = {
        str(path.relative_to(options.testsuite)): label(path.read_text(errors="replace"))
        for path in sorted(options.testsuite.rglob("*.cl"))
    }
    tests = [name for name, kind in labels.items() if kind]
    command = [options.cuf_check.resolve(), "--isolated", "--output-format", "json", *tests]
    output = subprocess.run(
        command, cwd=options.testsuite, stdout=subprocess.PIPE, check=False
    ).stdout
    warned = {it["file"]: it["message"] for it in json.loads(output) if it["severity"] == "warning"}
    for kind in ("faulty", "pass"):
        names = [name for name in tests if labels[name] == kind]
        count = sum(name in warned for name in names)
        print(f"{kind}: warned on {count} of {len(names)} ({count / len(names):.1%})")
        for name in names if options.verbose else []:
            if (name in warned) == (kind == "pass"):
                print(f"  {name} {warned.get(name, '')}")


if __name__ == "__main__":
    main()
