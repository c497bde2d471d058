"""Times each request of cuf-ls in one Fortran file, just after a keystroke."""

import argparse
import contextlib
import re
import time
from collections.abc import Iterator
from pathlib import Path

from lsp_client import Client, Json, ServerError

from server import replace, typing_place

SCREEN_LINES = 60
TRIALS = 3


def place_after(lines: list[str], first: int, pattern: str) -> dict[str, int]:
    """Where the pattern's group next matches, going round at the end of the file."""
    for number in [*range(first, len(lines)), *range(first)]:
        if found := re.search(pattern, lines[number], re.IGNORECASE):
            return {"line": number, "character": found.start(1)}
    raise SystemExit(f"nothing matches {pattern}")


def requests(file: Path, line: int) -> Iterator[tuple[str, str, Json]]:
    """A title, a method and its parameters."""
    lines = file.read_text(errors="replace").split("\n")
    variable = place_after(lines, line, r"^\s*(\w+)\s*=")
    callee = place_after(lines, line, r"^\s*call (?!mpi_)(\w+)\s*\(")
    argument = place_after(lines, line, r"^\s*call (?!mpi_)\w+\s*\((.)")
    screen = {"start": variable, "end": {"line": variable["line"] + SCREEN_LINES, "character": 0}}
    for name, place in (("variable", variable), ("procedure", callee)):
        for method in ("hover", "definition", "completion", "documentHighlight"):
            yield f"{method}, {name}", method, {"position": place}
        context = {"includeDeclaration": True}
        yield f"references, {name}", "references", {"position": place, "context": context}
        yield f"rename, {name}", "rename", {"position": place, "newName": "renamed_by_bench"}
    yield "signatureHelp", "signatureHelp", {"position": argument}
    cursor = {"start": variable, "end": variable}
    yield "codeAction", "codeAction", {"range": cursor, "context": {"diagnostics": []}}
    for method in ("inlayHint", "semanticTokens/range"):
        yield method, method, {"range": screen}
    for method in ("semanticTokens/full", "documentSymbol", "codeLens", "foldingRange"):
        yield method, method, {}
    yield "formatting", "formatting", {"options": {"tabSize": 2, "insertSpaces": True}}


def milliseconds(client: Client, method: str, params: Json) -> float:
    start = time.perf_counter()
    # A refusal to rename is an answer too.
    with contextlib.suppress(ServerError):
        client.request(method, params)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuf_ls", type=absolute)
    parser.add_argument("project", type=absolute)
    parser.add_argument("file", type=Path, help="the file of it to type in")
    parser.add_argument("--only", default="", help="a pattern for the requests")
    args = parser.parse_args()
    file = args.project / args.file
    line, column = typing_place(file)
    print(
        f"| Request | First, ms | Best of {TRIALS}, ms | Keystroke before it, ms |\n|---|---|---|---|"
    )
    with Client([str(args.cuf_ls)], args.project) as client:
        client.open(file)
        client.diagnostics(file)
        print(
            f"| workspace/symbol | {milliseconds(client, 'workspace/symbol', {'query': 'init'}):.0f} | | |"
        )
        digits = iter("23456789" * 100)
        for title, method, params in requests(file, line):
            if not re.search(args.only, title):
                continue
            times, keystrokes = [], []
            for _ in range(TRIALS):
                start = time.perf_counter()
                replace(client, file, line, column, 1, next(digits))
                client.diagnostics(file)
                keystrokes.append(1000 * (time.perf_counter() - start))
                whole = {"textDocument": {"uri": file.as_uri()}, **params}
                times.append(milliseconds(client, f"textDocument/{method}", whole))
            print(
                f"| {title} | {times[0]:.0f} | {min(times):.0f} | {min(keystrokes):.0f} |",
                flush=True,
            )
        print(f"\nPeak memory: {client.stop_for_peak_mib():.0f} MiB")


if __name__ == "__main__":
    main()
