"""Measures a language server: its start, a keystroke, its searches, and its memory."""

from __future__ import annotations

import argparse
import re
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from lsp_client import Client, Json
from measure import Cost

KEYSTROKES = 20
WHOLE_TEXT = 1


def first_diagnostics_seconds(command: Sequence[str], root: Path, file: Path) -> float:
    """From starting the server to the first diagnostics of a file."""
    start = time.perf_counter()
    with Client(command, root) as client:
        client.open(file)
        client.diagnostics(file)
        return time.perf_counter() - start


def keystroke_seconds(
    command: Sequence[str],
    root: Path,
    file: Path,
    until: Callable[[Client, Path], Json],
    options: Json = None,
) -> float:
    """The median time from typing a digit into an assignment in the middle of a file until `until` returns."""
    line, column = typing_place(file)
    lines, times = file.read_text(errors="replace").split("\n"), []
    with Client(command, root, options=options) as client:
        client.open(file)
        client.diagnostics(file)
        for count in range(KEYSTROKES):
            time.sleep(0.2)
            digit = "23456789"[count % 8]
            lines[line] = lines[line][:column] + digit + lines[line][column + 1 :]
            start = time.perf_counter()
            if client.capabilities["textDocumentSync"] == WHOLE_TEXT:
                client.change(file, [{"text": "\n".join(lines)}])
            else:
                replace(client, file, line, column, 1, digit)
            until(client, file)
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def first_completion_seconds(command: Sequence[str], root: Path, file: Path) -> float:
    """A fresh server's first completion, after `call`, where every subroutine is on offer."""
    line, column = place_of(file, r"^\s*call (\w)")
    with Client(command, root) as client:
        client.open(file)
        client.diagnostics(file)
        start = time.perf_counter()
        client.request_at("textDocument/completion", file, line, column)
        return time.perf_counter() - start


def references_after_edit_seconds(
    command: Sequence[str], root: Path, file: Path, name: str
) -> float:
    """The median time of a search for a name's references, each after a keystroke."""
    line, column = typing_place(file)
    times = []
    with Client(command, root) as client:
        client.open(file)
        references(client, file, name)
        for digit in "23456":
            replace(client, file, line, column, 1, digit)
            client.diagnostics(file)
            time.sleep(0.2)
            start = time.perf_counter()
            references(client, file, name)
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def references_cost(command: Sequence[str], root: Path, file: Path, name: str) -> Cost:
    """A fresh server's first search for a name's references."""
    with Client(command, root) as client:
        client.open(file)
        start = time.perf_counter()
        references(client, file, name)
        return Cost(time.perf_counter() - start, client.stop_for_peak_mib())


def references(client: Client, file: Path, name: str) -> Json:
    line, column = place_of(file, rf"^[^!]*\b({re.escape(name)})\b")
    context = {"includeDeclaration": True}
    return client.request_at("textDocument/references", file, line, column, context=context)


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


def place_of(file: Path, pattern: str) -> tuple[int, int]:
    """Where the pattern's group first matches, in any letter case."""
    for number, line in enumerate(file.read_text(errors="replace").split("\n")):
        if found := re.search(pattern, line, re.IGNORECASE):
            return number, found.start(1)
    raise SystemExit(f"nothing in {file} matches {pattern}")


def replace(client: Client, file: Path, line: int, column: int, length: int, text: str) -> None:
    start, end = ({"line": line, "character": it} for it in (column, column + length))
    client.change(file, [{"range": {"start": start, "end": end}, "text": text}])


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description="Watches the memory of cuf-ls over many edits.")
    parser.add_argument("cuf_ls", type=absolute)
    parser.add_argument("project", type=absolute)
    parser.add_argument("file", type=Path, help="the file of it to type in")
    parser.add_argument("--edits", type=int, default=10_000)
    args = parser.parse_args()
    file = args.project / args.file
    samples = memory_over_edits_mib([str(args.cuf_ls)], args.project, file, args.edits)
    print(f"MiB after each {args.edits // 10} edits:", *(f"{it:.0f}" for it in samples))


if __name__ == "__main__":
    main()
