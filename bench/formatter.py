"""Formats copies of projects, shows that nothing but blanks changed, and times it against findent."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import side_by_side

FREE_FORM = {".cuf", ".f90", ".f95", ".f03", ".f08"}
# findent reads one file from standard input, so a shell loop is its quickest use.
FINDENT = 'for file; do findent -ifree < "$file"; done'


def diagnostics(commands: Path, folder: Path) -> list[tuple[str, int, str]]:
    command = [str(commands / "cuf-check"), "--output-format=json", "--exit-zero"]
    found = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)
    return sorted((it["file"], it["line"], it["code"]) for it in found)


def without_blanks(files: list[Path]) -> list[bytes]:
    return [it.read_bytes().translate(None, b" \t") for it in files]


def examine(commands: Path, project: Path, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(project, Path(scratch, project.name), symlinks=True))
        (folder / "cuf.toml").touch()
        files = [it for it in folder.rglob("*") if it.suffix.lower() in FREE_FORM and it.is_file()]
        if not files:
            return
        formatter = str(commands / "cuf-fmt")
        speed = ""
        if runs:
            peer = ["sh", "-c", FINDENT, "sh", *map(str, files)]
            ours, theirs = side_by_side([[formatter, "--diff"], peer], folder, runs)
            speed = f"; {ours.seconds:.3f} s, {theirs.seconds / ours.seconds:.1f}x findent"
        before = without_blanks(files), diagnostics(commands, folder)
        first = subprocess.run([formatter], cwd=folder, capture_output=True, text=True, check=False)
        second = subprocess.run(
            [formatter, "--check"], cwd=folder, capture_output=True, text=True, check=False
        )
        faults = {
            "text changed": without_blanks(files) != before[0],
            "diagnostics changed": diagnostics(commands, folder) != before[1],
            f"a second pass differs:\n{second.stdout}": bool(second.stdout),
        }
        verdict = ", ".join(name for name, happened in faults.items() if happened) or "sound"
        print(f"{project.name}: {verdict}{speed}. {first.stderr.splitlines()[-1]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commands", type=Path, default=Path("target/release"))
    parser.add_argument("--runs", type=int, default=3, help="0 skips the timing")
    parser.add_argument("projects", type=Path, nargs="+")
    arguments = parser.parse_args()
    for project in arguments.projects:
        examine(arguments.commands.resolve(), project, arguments.runs)


if __name__ == "__main__":
    main()
