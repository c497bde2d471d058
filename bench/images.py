"""Compares the CPU device with an OpenCL driver on real kernels that take images.

Both get the inputs that cuf-run chooses. A kernel counts if its run is clean, leaves no doubt and
writes more than one value.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any


def reports(cuf_run: Path, *arguments: str | Path) -> list[dict[str, Any]]:
    command = [cuf_run, "--isolated", "--output-format=json", "--timeout=300", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    return [json.loads(line) for line in done.stdout.splitlines()]


def takes_image(file: Path, report: dict[str, Any]) -> bool:
    text = "".join(file.read_text("latin-1").splitlines()[report["line"] - 1 :])
    return "image" in text.partition("(")[2].partition("{")[0]


def compare(cuf_run: Path, file: Path, kernel: str, tolerance: float) -> str:
    selection = [str(file), f"--kernel={kernel}"]
    with tempfile.TemporaryDirectory() as folder:
        theirs = reports(cuf_run, *selection, "--device=opencl", "--out", folder)
        if not theirs or not theirs[0]["runs"]:
            return "the driver fails"
        expected = [f"--expect={it.stem}={it}" for it in Path(folder).glob("*.npy")]
        [ours] = reports(cuf_run, *selection, "--device=cpu", f"--tolerance={tolerance}", *expected)
    for it in ours["comparisons"]:
        if it["differing"]:
            print(f"{file.name}: {kernel}: {it['differing']} of {it['compared']}: {it['largest']}")
    return "differs" if ours["findings"] else "agrees"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--cuf-run", type=Path, required=True)
    parser.add_argument("--tolerance", type=float, default=1e-4)
    args = parser.parse_args()
    totals: Counter[str] = Counter()
    for file in args.files:
        for report in reports(args.cuf_run, "--all", "--device=cpu", file):
            has_doubt = report["findings"] or any("possible" in it for it in report["notes"])
            varies = any(it["min"] != it["max"] for it in report["outputs"])
            if takes_image(file, report) and varies and not has_doubt:
                totals[compare(args.cuf_run, file, report["kernel"], args.tolerance)] += 1
        print(f"Up to {file.name}: {dict(totals)}", flush=True)


if __name__ == "__main__":
    main()
