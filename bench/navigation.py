"""Counts the launches of real projects that lead to their kernel, and renames things there and back.

The table has a project on each line, with the columns repo, paths, defines, includes and exclude.
Each is checked out in FOLDER/OWNER+NAME. No file on disk is changed.
"""

from __future__ import annotations

import argparse
import csv
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lsp_client import Client, Json, ServerError, path_of

SUFFIXES = {".cuf", ".f90", ".f95", ".f03", ".f08", ".f", ".for"}
LAUNCH = re.compile(
    r"^(?:[^!\n]*|\s*!@cuf[^!\n]*)\bcall[\s&]+(?:\w+%)*(\w+)[\s&]*<<<", re.IGNORECASE | re.MULTILINE
)
KERNEL_HEAD = re.compile(r"attributes\s*\(\s*(grid_)?global\s*\)|__global__", re.IGNORECASE)
INTERFACE_MARK = re.compile(r"^\s*(end\s*|abstract\s+)?interface\b", re.IGNORECASE | re.MULTILINE)
FIELD, VARIABLE = 8, 13


@dataclass
class Project:
    name: str
    root: Path
    paths: list[Path]
    files: list[Path]
    flags: list[str]


def read_projects(table: Path, folder: Path) -> Iterator[Project]:
    for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
        root = folder / row["repo"].replace("/", "+")
        paths, excluded = (
            [root / it for it in row[column].split()] for column in ("paths", "exclude")
        )
        found = (
            it for path in paths for it in [path, *path.rglob("*")] if it.suffix.lower() in SUFFIXES
        )
        files = sorted(it for it in found if not any(it.is_relative_to(path) for path in excluded))
        options = (("-D", "defines"), ("-I", "includes"), ("--exclude=", "exclude"))
        flags = [option + word for option, column in options for word in row[column].split()]
        yield Project(
            f"{row['repo']} {row['paths'].split()[0]}", root, paths, files, ["--isolated", *flags]
        )


def read(file: Path) -> str:
    return file.read_bytes().decode(errors="replace")


def about(client: Client, method: str, file: Path) -> Json:
    return client.request(f"textDocument/{method}", {"textDocument": {"uri": file.as_uri()}})


def inactive_lines(client: Client, file: Path) -> set[int]:
    skipped = client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"].index("comment")
    data, line, lines = about(client, "semanticTokens/full", file)["data"], 0, set()
    for start in range(0, len(data), 5):
        line += data[start]
        if data[start + 3] == skipped:
            lines.add(line)
    return lines


def is_kernel(location: Json) -> bool:
    """Judged from the text: the head of a kernel, outside any interface block."""
    lines = read(path_of(location["uri"])).split("\n")[: location["range"]["start"]["line"] + 1]
    depth = sum(
        -1 if mark.lower().startswith("end") else 1
        for mark in INTERFACE_MARK.findall("\n".join(lines))
    )
    return depth == 0 and bool(KERNEL_HEAD.search(" ".join(lines[-4:])))


def follow_launches(client: Client, project: Project, tally: Counter[str]) -> None:
    for file in project.files:
        text = read(file)
        for launch in LAUNCH.finditer(text) if "<<<" in text else []:
            line, column = (
                text.count("\n", 0, launch.start(1)),
                launch.start(1) - text.rfind("\n", 0, launch.start(1)) - 1,
            )
            if line in inactive_lines(client, file):
                continue
            targets = client.request_at("textDocument/definition", file, line, column) or []
            tally["launches"] += 1
            if len(targets) == 1 and is_kernel(targets[0]):
                tally["launches that lead to their kernel"] += 1
            else:
                print(
                    f"{file}:{line + 1}: the launch of {launch[1]} leads to {len(targets)} places"
                )


def apply_rename(
    client: Client, texts: dict[Path, str], place: tuple[Path, int, int], name: str
) -> tuple[Path, int, int]:
    """Renames in open documents, and returns the place to which the name has moved."""
    file, line, column = place
    changes = client.request_at("textDocument/rename", *place, newName=name)["changes"]
    for uri, edits in changes.items():
        path = path_of(uri)
        lines = texts[path].split("\n")
        for edit in sorted(edits, key=lambda it: it["range"]["start"]["character"], reverse=True):
            at, start, end = (
                edit["range"]["start"]["line"],
                edit["range"]["start"]["character"],
                edit["range"]["end"]["character"],
            )
            lines[at] = lines[at][:start] + edit["newText"] + lines[at][end:]
            if (path, at) == (file, line) and start < place[2]:
                column += len(edit["newText"]) - (end - start)
        texts[path] = "\n".join(lines)
        client.change(path, [{"text": texts[path]}])
    return file, line, column


def round_trip(client: Client, project: Project, place: tuple[Path, int, int], name: str) -> str:
    """What became of one rename there and back. Files that spell the name are open meanwhile."""
    word = re.compile(rf"(?<![a-z]){re.escape(name)}\b", re.IGNORECASE)
    fresh = name + ("_RENAMED" if name.isupper() else "_renamed")
    changed = map(
        path_of, client.request_at("textDocument/rename", *place, newName=fresh)["changes"]
    )
    original = {
        it: read(it) for it in {*changed, *(it for it in project.files if word.search(read(it)))}
    }
    texts = dict(original)

    def findings() -> list[tuple[Path, int, str]]:
        return [
            (file, it["range"]["start"]["line"], it["code"])
            for file in texts
            for it in about(client, "diagnostic", file)["items"]
        ]

    for file in texts:
        client.open(file)
    try:
        before = findings()
        place = apply_rename(client, texts, place, fresh)
        if findings() != before:
            return "changed the diagnostics"
        apply_rename(client, texts, place, name)
        if texts == original:
            return "restored every byte"
        return (
            "restored all but letter case"
            if all(texts[it].lower() == original[it].lower() for it in texts)
            else "did not restore"
        )
    finally:
        for file in texts:
            client.close(file)


def rename_samples(client: Client, project: Project, count: int, tally: Counter[str]) -> None:
    """Tries `count` each of the kernels, module variables and components."""
    kinds: dict[str, list[tuple[tuple[Path, int, int], str]]] = {
        "kernel": [],
        "module variable": [],
        "component": [],
    }
    for file in project.files:
        pending = about(client, "documentSymbol", file)
        while pending:
            item = pending.pop()
            pending += item["children"]
            kind = {FIELD: "component", VARIABLE: "module variable"}.get(
                item["kind"], item.get("detail")
            )
            start = item["selectionRange"]["start"]
            kinds.get(kind, []).append(((file, start["line"], start["character"]), item["name"]))
    for kind, symbols in kinds.items():
        for place, name in random.Random(0).sample(symbols, min(count, len(symbols))):
            try:
                outcome, reason = round_trip(client, project, place, name), ""
            except ServerError as error:
                outcome, reason = "were refused", f": {error}"
            tally[f"renames that {outcome}"] += 1
            if outcome != "restored every byte":
                print(f"{place[0]}:{place[1] + 1}: the {kind} {name}: {outcome}{reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuf_ls", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the projects' names")
    parser.add_argument("--renames", type=int, default=3, help="of each kind, in each project")
    args = parser.parse_args()
    tally: Counter[str] = Counter()
    for project in read_projects(args.table, args.folder.resolve()):
        if re.search(args.only, project.name):
            with Client(
                [str(args.cuf_ls.resolve()), *project.flags], project.root, project.paths
            ) as client:
                follow_launches(client, project, tally)
                if args.renames:
                    rename_samples(client, project, args.renames, tally)
    for what, count in sorted(tally.items()):
        print(count, what)


if __name__ == "__main__":
    main()
