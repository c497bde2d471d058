"""Mistakes in OpenACC and OpenMP directives, for `planted.py`."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from plants import C_FAMILY, Kind, Plant, Project, active_lines, split_list, within

DIRECTIVE = re.compile(r"(\s*!\$(?:acc|omp)[\s&]+)([^!]*)", re.IGNORECASE)
LISTS = r"(?:copy\w*|create|present\w*|private|firstprivate|shared|self|host|use_device\w*|delete)"
CLAUSES = rf"{LISTS}|collapse|reduction|default|async|map|gang|vector|schedule"
BLOCKS = r"data|host_data|kernels|parallel|serial|single|critical|master|target|target\s+data"

# From the text after the sentinel, the new text and a word that the message must hold.
Change = Callable[[str], tuple[str, str] | None]


def directives(project: Project) -> Iterator[tuple[Path, int, str, str, bool]]:
    """Each live line of a directive, with its sentinel, its text and whether it is the first."""
    for path in (it for it in project.sources if it.suffix.lower() not in C_FAMILY):
        is_first = True
        for number, (line, is_on) in enumerate(
            active_lines(project.lines(path), project.defines), 1
        ):
            if is_on and (found := DIRECTIVE.match(line)):
                yield path, number, found[1], found[2].rstrip(), is_first
                is_first = not found[2].rstrip().endswith("&")


def on_line(change: Change, first_only: bool = False) -> Callable[[Project], Iterator[Plant]]:
    def find(project: Project) -> Iterator[Plant]:
        for path, number, sentinel, text, is_first in directives(project):
            if (is_first or not first_only) and (changed := change(text)):
                lines = range(number, number + 1)
                yield Plant(path, {number: sentinel + changed[0]}, path, lines, changed[1])

    return find


def in_unit(change: Change) -> Callable[[Project], Iterator[Plant]]:
    def find(project: Project) -> Iterator[Plant]:
        for path, number, sentinel, text, _ in directives(project):
            if not (changed := change(text)):
                continue
            units = (it for it in project.units if it.path == path)
            if unit := next((it for it in units if it.header.first < number < it.last), None):
                yield within(unit, {number: changed[0] and sentinel + changed[0]}, changed[1])

    return find


def anywhere(change: Change) -> Callable[[Project], Iterator[Plant]]:
    """For mistakes that show where the data is used, which may be in another procedure."""

    def find(project: Project) -> Iterator[Plant]:
        for plant in in_unit(change)(project):
            yield Plant(plant.path, plant.edits, None, plant.lines, plant.name)

    return find


def misspell(pattern: str) -> Change:
    def change(text: str) -> tuple[str, str] | None:
        found = re.search(pattern, text, re.IGNORECASE)
        if not found:
            return None
        word = found[1]
        slip = word[:2] + "q" + word[2:]
        return text[: found.start(1)] + slip + text[found.end(1) :], slip

    return change


def drop_line(pattern: str) -> Change:
    return lambda text: ("", "") if re.fullmatch(pattern, text, re.IGNORECASE) else None


def drop_device_name(text: str) -> tuple[str, str] | None:
    found = re.search(r"use_device\w*\s*\(([\w\s,%]*)\)", text, re.IGNORECASE)
    if not found:
        return None
    kept = ", ".join(split_list(found[1])[:-1])
    return text[: found.start(1)] + kept + text[found.end(1) :], ""


def first_listed(text: str) -> str:
    found = re.search(r"\(\s*(\w+)", text)
    return found[1] if found else ""


def drop_update(text: str) -> tuple[str, str] | None:
    is_update = re.fullmatch(r"(target\s+)?update\b[^&]*", text, re.IGNORECASE)
    return ("", first_listed(text)) if is_update else None


def replace(old: str, new: str) -> Change:
    def change(text: str) -> tuple[str, str] | None:
        changed, count = re.subn(old, new, text, count=1, flags=re.IGNORECASE)
        is_structured = not re.match(r"enter|exit|declare", text, re.IGNORECASE)
        return (changed, "") if count and is_structured else None

    return change


STALE = {"stale-mapped-data"}
KINDS = [
    Kind(
        "misspelt-directive",
        {"unknown-directive"},
        on_line(misspell(r"^([a-z_]+)"), first_only=True),
    ),
    Kind("misspelt-clause", {"unknown-directive"}, on_line(misspell(rf"\b({CLAUSES})\s*\("))),
    Kind(
        "misspelt-listed-name", {"undeclared-name"}, on_line(misspell(rf"\b{LISTS}\s*\(\s*(\w+)"))
    ),
    Kind("dropped-end", {"unmatched-directive"}, in_unit(drop_line(rf"end\s*({BLOCKS})"))),
    Kind(
        "dropped-use-device",
        {"missing-use-device", "host-argument", "no-matching-specific", "bad-clause"},
        in_unit(drop_device_name),
    ),
    Kind("dropped-update", STALE, anywhere(drop_update)),
    Kind("copyin-of-result", STALE, anywhere(replace(r"\bcopy(out)?\s*\(", "copyin("))),
    Kind("copyout-of-input", STALE, anywhere(replace(r"\bcopyin\s*\(", "copyout("))),
    Kind("dropped-wait", {"missing-wait"}, anywhere(drop_line(r"wait\s*(\([^)]*\))?"))),
]
