"""Times cuf-ls beside fortls and clangd, and watches its memory over many edits."""

from __future__ import annotations

import argparse
import re
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from lsp_client import Client, Json

KEYSTROKES = 20


def first_diagnostics_seconds(command: Sequence[str], root: Path, file: Path) -> float:
    """From starting the server to the first diagnostics of a file."""
    start = time.perf_counter()
    with Client(command, root) as client:
        client.open(file)
        client.diagnostics(file)
        return time.perf_counter() - start


def keystroke_seconds(
    command: Sequence[str], root: Path, file: Path, until: Callable[[Client, Path], Json]
) -> float:
    """The median time from typing a digit into an assignment in the middle of a file until `until` returns."""
    line, column = typing_place(file)
    times = []
    with Client(command, root) as client:
        client.open(file)
        client.diagnostics(file)
        for count in range(KEYSTROKES):
            time.sleep(0.2)
            start = time.perf_counter()
            replace(client, file, line, column, 1, "123456789"[count % 9])
            until(client, file)
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def diagnostics(client: Client, file: Path) -> Json:
    return client.diagnostics(file)


def outline(client: Client, file: Path) -> Json:
    return client.request("textDocument/documentSymbol", {"textDocument": {"uri": file.as_uri()}})


def memory_over_edits_mib(
    command: Sequence[str], root: Path, file: Path, edits: int
) -> list[float]:
    """Resident memory after each tenth of the edits. Each types a name that was never seen before."""
    line, column = typing_place(file)
    samples, typed = [], "1"
    with Client(command, root) as client:
        client.open(file)
        client.request("workspace/symbol", {"query": ""})
        for count in range(1, edits + 1):
            typed, length = f"name{count}", len(typed)
            replace(client, file, line, column, length, typed)
            client.diagnostics(file)
            if count % 10 == 0:
                client.request_at("textDocument/hover", file, line, 0)
            if count % (edits // 10) == 0:
                samples.append(client.resident_mib())
    return samples


def typing_place(file: Path) -> tuple[int, int]:
    """The digit in the first `name = 0` or `name = 1` past the middle of the file."""
    lines = file.read_text(errors="replace").split("\n")
    for number in range(len(lines) // 2, len(lines)):
        if found := re.match(r"\s+(?:[a-z]+\d? )?\w+\s*=\s*([01])\b", lines[number]):
            return number, found.start(1)
    raise SystemExit(f"{file} has no assignment to type in")


def replace(client: Client, file: Path, line: int, column: int, length: int, text: str) -> None:
    start, end = ({"line": line, "character": it} for it in (column, column + length))
    client.change(file, [{"range": {"start": start, "end": end}, "text": text}])


def rows(
    cuf_ls: str, fortls: str, clangd: str, fortran: Path, fortran_file: Path, opencl_file: Path
) -> list[tuple[str, float, float]]:
    """Each piece of work, with our seconds and the peer's."""
    ours, opencl = [cuf_ls], opencl_file.parent
    peer = [fortls, "--incremental_sync", "--disable_autoupdate"]
    return [
        (
            f"Start to the first diagnostics of {fortran_file.name} (fortls)",
            first_diagnostics_seconds(ours, fortran, fortran_file),
            first_diagnostics_seconds(peer, fortran, fortran_file),
        ),
        (
            f"A keystroke in {fortran_file.name} to diagnostics (fortls: to an outline)",
            keystroke_seconds(ours, fortran, fortran_file, diagnostics),
            keystroke_seconds(peer, fortran, fortran_file, outline),
        ),
        (
            f"A keystroke in {opencl_file.name} to diagnostics (clangd)",
            keystroke_seconds(ours, opencl, opencl_file, diagnostics),
            keystroke_seconds([clangd], opencl, opencl_file, diagnostics),
        ),
    ]


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuf_ls", type=absolute)
    parser.add_argument("--fortran", type=absolute, required=True, help="a Fortran project")
    parser.add_argument(
        "--fortran-file", type=absolute, required=True, help="the file of it to type in"
    )
    parser.add_argument("--opencl-file", type=absolute, required=True)
    parser.add_argument("--fortls", default="fortls")
    parser.add_argument("--clangd", default="clangd")
    parser.add_argument(
        "--edits", type=int, default=10_000, help="for the memory figures; 0 leaves them out"
    )
    args = parser.parse_args()
    for work, ours, peer in rows(
        str(args.cuf_ls),
        args.fortls,
        args.clangd,
        args.fortran,
        args.fortran_file,
        args.opencl_file,
    ):
        print(
            f"{work}: {ours * 1000:.1f} ms against {peer * 1000:.0f} ms, {peer / ours:.1f} times as fast"
        )
    if args.edits:
        samples = memory_over_edits_mib(
            [str(args.cuf_ls)], args.fortran, args.fortran_file, args.edits
        )
        print(f"MiB after each {args.edits // 10} edits:", *(f"{it:.0f}" for it in samples))


if __name__ == "__main__":
    main()
