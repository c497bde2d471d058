"""Variables dropped from the `reduction` and `private` clauses of offloaded loops.

Only drops that can change a result count: not those in a loop that runs in order or that a
`kernels` region leaves to the compiler, nor that of a scalar which nvfortran makes private anyway.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from plants import Kind, Plant, Project, Unit, active_lines, split_list

SENTINEL = re.compile(r"\s*!\$(acc|omp)&?(.*)", re.IGNORECASE)
CLAUSE = re.compile(r"\b(reduction|private)\s*\(([^():]*:)?([^()]*)\)", re.IGNORECASE)


@dataclass(frozen=True)
class Directive:
    family: str
    # In its own case, which macros need.
    text: str
    first: int
    last: int


def directives(lines: list[str], defines: set[str]) -> Iterator[Directive]:
    text, first = "", 0
    for number, (line, is_on) in enumerate(active_lines(lines, defines), 1):
        if is_on and (found := SENTINEL.match(line)):
            first = first if text else number
            text += " " + found[2].split("!")[0].strip().lstrip("&")
            if not text.endswith("&"):
                yield Directive(found[1].lower(), text.strip(), first, number)
            text = text.removesuffix("&") if text.endswith("&") else ""


def parallel_loops(project: Project, unit: Unit) -> Iterator[Directive]:
    last = unit.inner[0].header.first if unit.inner else unit.last
    in_kernels = in_target = False
    for it in directives(project.lines(unit.path)[:last], project.defines):
        words = set(re.findall(r"\w+", re.sub(r"\([^()]*\)", "", it.text.lower())))
        if it.first < unit.header.first:
            continue
        if words & {"kernels", "serial", "parallel"} and it.family == "acc":
            in_kernels = bool(words & {"kernels", "serial"}) and "end" not in words
        if "target" in words and not words & {"data", "update", "declare"}:
            in_target = "end" not in words
        if it.family == "acc":
            is_parallel = "loop" in words and (not in_kernels or "independent" in words)
        else:
            is_parallel = in_target and bool(words & {"do", "distribute", "loop"})
        if is_parallel and not words & {"seq", "end"}:
            yield it


def dropped(
    keyword: str, counts: Callable[[Unit, Directive, str], bool]
) -> Callable[[Project], Iterator[Plant]]:
    def find(project: Project) -> Iterator[Plant]:
        for unit in project.units:
            for loop in parallel_loops(project, unit) if unit.statements else []:
                clauses = CLAUSE.finditer(loop.text)
                for clause in (it for it in clauses if it[1].lower() == keyword):
                    names = split_list(clause[3])
                    for name in (it for it in names if counts(unit, loop, it.lower())):
                        rest = ",".join(it for it in names if it != name)
                        kept = f"{keyword}({clause[2] or ''}{rest})" if rest else ""
                        text = loop.text[: clause.start()] + kept + loop.text[clause.end() :]
                        text = re.sub(r"\s,|,\s*$", " ", text)
                        edits = dict.fromkeys(range(loop.first, loop.last + 1), "")
                        edits[loop.first] = f"!${loop.family} {text}"
                        lines = range(loop.first, end_of_loop(unit, loop) + 1)
                        yield Plant(unit.path, edits, unit.path, lines, name)

    return find


def end_of_loop(unit: Unit, loop: Directive) -> int:
    start = next((it.first for it in unit.statements if it.first > loop.last), 0)
    return max((it.last for it in unit.statements if start in it.arms), default=loop.last)


def is_used(unit: Unit, loop: Directive, name: str) -> bool:
    return any(loop.last < it.first <= end_of_loop(unit, loop) for it in unit.uses(name))


def is_shared_by_default(unit: Unit, loop: Directive, name: str) -> bool:
    declaration = unit.declaration(name)
    is_array = "dimension" in declaration or "@(" in declaration
    is_counter = any(re.match(rf"(\w+\s*:\s*)?do\s+{name}\b", it.text) for it in unit.statements)
    is_worksharing = loop.family == "omp" and " do" in loop.text.lower()
    is_shared = is_array or is_worksharing and not is_counter
    return is_shared and is_used(unit, loop, name)


CODES = {"missing-reduction", "missing-private", "missing-atomic", "data-race"}
KINDS = [
    Kind("A variable dropped from `reduction`", CODES, dropped("reduction", is_used)),
    Kind("A variable dropped from `private`", CODES, dropped("private", is_shared_by_default)),
]
