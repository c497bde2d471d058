"""Values that are never set, and arrays that are never allocated.

Places are picked from the text alone, by rules that make the edit a mistake whatever the checker says.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from plants import (
    C_FAMILY,
    Kind,
    Plant,
    Project,
    Statement,
    Unit,
    in_place_of,
    split_list,
    within,
)

UNSET = {"unset-value"}


def is_local(unit: Unit, name: str) -> bool:
    """Nothing gives it a value on entry, and only the unit's active statements name it."""
    declaration = unit.declared.get(name, "")
    others = (
        it.text
        for it in unit.specification
        if not re.match(r"[^:]*::|integer|real|double", it.text)
    )
    return (
        bool(declaration)
        and name not in (*unit.dummies, unit.name, *unit.hidden)
        and not re.search(r"save|parameter|pointer|target|shared|volatile|@.*=", declaration)
        and not any(it == "save" or re.search(rf"\b{name}\b", it) for it in others)
        and not re.search(rf"\b{name}\b", unit.header.text)
        and not any(inner.uses(name) for inner in unit.inner)
    )


def is_array(declaration: str) -> bool:
    return "dimension" in declaration or "@(" in declaration


def reads(statement: Statement, name: str) -> bool:
    """For a statement that names it: whether it surely reads it first."""
    text = statement.text
    if launch := re.match(r"call\s+\w+\s*<<<(.*)>>>", text):
        return name in re.findall(r"\w+", launch[1])
    if re.search(
        r"\b(call|read|inquire|open|allocate|deallocate|size|allocated|sizeof)\b|^!|=>|;", text
    ):
        return False
    # It may be an output of a function, or the counter of a loop.
    is_argument = re.search(rf"=.*\b(cu|mpi|nc|get)\w*\s*\(.*\b{name}\b", text)
    target = re.match(
        rf"(if\s*\(.*\)\s*|do\s*\d*\s*|.*,\s*)?{name}\s*(\(.*?\))?\s*=(?!=)(.*)", text
    )
    return not is_argument and (target is None or name in re.findall(r"(?<!%)\b\w+", target[3]))


def is_inside(inner: Statement, outer: Statement) -> bool:
    return inner.arms[: len(outer.arms)] == outer.arms


def sets(statement: Statement, name: str) -> bool:
    is_plain = re.match(rf"{name}\s*=[^=>;]*$", statement.text) and not statement.is_labelled
    return bool(is_plain) and not reads(statement, name)


def scalars(project: Project) -> Iterator[tuple[Unit, str, list[Statement]]]:
    for unit in project.units:
        for name, declaration in unit.declared.items():
            is_plain = "dim3" in declaration or not re.match("type|class|character", declaration)
            if is_plain and not is_array(declaration) and "device" not in declaration:
                uses = unit.uses(name)
                if len(uses) > 1 and sets(uses[0], name) and is_local(unit, name):
                    yield unit, name, uses


def role(unit: Unit, name: str, read: Statement) -> str:
    if "dim3" in unit.declared[name]:
        return "dim3"
    if re.match(rf"(if\s*\(.*\)\s*)?{name}\s*=", read.text):
        return "reduction variable" if read.in_kernel_loop else "accumulator"
    arrays = re.findall(rf"(\w+)\s*\([^()]*\b{name}\b", read.text)
    return "index" if any(is_array(unit.declaration(it)) for it in arrays) else "scalar"


def first_values(wanted: str, on_device: bool | None, project: Project) -> Iterator[Plant]:
    for unit, name, (first, second, *_) in scalars(project):
        is_there = on_device in (None, "attributes" in unit.header.text or first.in_kernel_loop)
        if (
            is_there
            and reads(second, name)
            and is_inside(second, first)
            and role(unit, name, second) == wanted
        ):
            yield within(unit, in_place_of(first, "continue"), name)


def can_fail(unit: Unit, test: str, around: list[str]) -> bool:
    """Not if it is constant, or picks the first trip of a loop, which then sets the value for all."""
    names = set(re.findall(r"(?<![\w.])[a-z]\w*", test)) - {"if", "then"}
    starts = (re.match(r"do\s+(\w+)\s*=\s*(\w+)", it) for it in around)
    return not all("parameter" in unit.declaration(it) for it in names) and not any(
        it and re.search(rf"\({it[1]}(==|\.eq\.){it[2]}\)", test.replace(" ", "")) for it in starts
    )


def one_arm(project: Project) -> Iterator[Plant]:
    """Both arms of an `if` set it, and the next statement to name it comes after them."""
    for unit, name, (first, second, *rest) in scalars(project):
        opening = {it.first: it.text for it in unit.statements}
        if (
            rest
            and first.arms
            and sets(second, name)
            and second.arms[:-1] == first.arms[:-1] == rest[0].arms[: len(first.arms) - 1]
            and second.arms
            and opening[first.arms[-1]].startswith("if")
            and opening[second.arms[-1]] == "else"
            and all(opening[it].startswith("do") for it in rest[0].arms[len(first.arms) - 1 :])
            and not any(
                it.arms == first.arms[:-1]
                for it in unit.statements
                if first.first < it.first < second.arms[-1]
            )
            and reads(rest[0], name)
            and can_fail(unit, opening[first.arms[-1]], [opening[it] for it in first.arms[:-1]])
        ):
            yield within(unit, in_place_of(second, "continue"), name)


def allocations(project: Project) -> Iterator[tuple[Unit, Statement, str, str]]:
    """With each array's name, and the statement without it."""
    for unit in project.units:
        for statement in unit.statements:
            if found := re.match(r"(if\s*\(.*\)\s*)?allocate\s*\((.*)\)$", statement.text):
                items = split_list(found[2])
                for item in items:
                    if name := re.match(r"(\w+)\s*\([^%]*$", item):
                        rest = [it for it in items if it != item]
                        has_more = any(not re.match(r"\w+\s*=", it) for it in rest)
                        without = (
                            f"{found[1] or ''}allocate({', '.join(rest)})"
                            if has_more
                            else "continue"
                        )
                        yield unit, statement, name[1], without


def touches(statement: Statement, name: str) -> bool:
    is_other = re.search(r"\b(call|allocate|deallocate)\b|^!|=>", statement.text)
    return not is_other and re.search(rf"(?<![\w%]){name}\s*\(", statement.text) is not None


def local_allocations(project: Project) -> Iterator[Plant]:
    for unit, statement, name, without in allocations(project):
        uses = unit.uses(name)
        is_first = len(uses) > 1 and uses[0] == statement and not statement.is_labelled
        if (
            is_first
            and is_local(unit, name)
            and touches(uses[1], name)
            and is_inside(uses[1], statement)
        ):
            yield within(unit, in_place_of(statement, without), name)


def module_allocations(project: Project) -> Iterator[Plant]:
    owners = Counter(name for unit in project.units for name in unit.declared)
    in_modules = {
        name
        for unit in project.units
        for name, declaration in unit.declared.items()
        if unit.kind == "module" and "allocatable" in declaration and owners[name] == 1
    }
    sites = [it for it in allocations(project) if it[2] in in_modules]
    counts = Counter(name for _, _, name, _ in sites)
    touched, excused = set(), {word for unit in project.units for word in unit.hidden}
    for statement in (it for unit in project.units for it in unit.statements):
        touched |= {
            it
            for it in in_modules.intersection(re.findall(r"\w+", statement.text))
            if touches(statement, it)
        }
        excused.update(re.findall(r"^(?:if\s*\(.*\)\s*)?(\w+)\s*=", statement.text))
    for unit, statement, name, without in sites:
        if counts[name] == 1 and name in touched - excused and not statement.is_labelled:
            yield Plant(unit.path, in_place_of(statement, without), None, range(0), name)


def any_assignment(project: Project) -> Iterator[Plant]:
    """One of the first three, which may well do no harm. Only a comparison of tools can use these."""
    for unit in project.units:
        for name, declaration in unit.declared.items():
            if not is_array(declaration) and is_local(unit, name):
                for statement in (it for it in unit.uses(name)[:3] if sets(it, name)):
                    yield within(unit, in_place_of(statement, "continue"), name)


def any_c_assignment(project: Project) -> Iterator[Plant]:
    assignment = re.compile(r"(\s+)((?:u?int|float|double|bool)\d* +)?(\w+) *=[^=,;{][^;{]*;\s*$")
    for path in (it for it in project.sources if it.suffix == ".cl"):
        for number, line in enumerate(project.lines(path), 1):
            if found := assignment.match(line):
                text = f"{found[1]}{found[2]}{found[3]};" if found[2] else f"{found[1]}{{}}"
                lines = range(max(number - 60, 1), number + 100)
                yield Plant(path, {number: text}, path, lines, found[3])


def c_initializers(is_accumulator: bool, project: Project) -> Iterator[Plant]:
    declaration = re.compile(
        r"(\s+(?:unsigned )?(?:u?int|float|double|size_t|long) +(\w+)) *=[^,;{]*;\s*$"
    )
    for path in (it for it in project.sources if it.suffix in C_FAMILY):
        text = "\n".join(project.lines(path))
        blanked = re.sub(
            r"/\*.*?\*/|//[^\n]*", lambda it: "\n" * it[0].count("\n"), text, flags=re.DOTALL
        )
        lines, level = blanked.split("\n"), 0
        for number, line in enumerate(lines, 1):
            level += bool(re.match(r"\s*#\s*if", line)) - bool(re.match(r"\s*#\s*endif", line))
            if level or not (found := declaration.match(line)):
                continue
            name, depth = found[2], 0
            for later, use in enumerate(lines[number:], number + 1):
                if re.search(rf"(?<![\w.>]){name}\b", use):
                    updates = re.search(
                        rf"\b{name} *([-+*|]=|\+\+)|\b{name} *=[^=].*\b{name}\b", use
                    )
                    may_set = re.search(rf"\b{name} *=[^=]|& *{name}\b|[(,] *{name} *[,)]", use)
                    if updates if is_accumulator else not updates and not may_set:
                        yield Plant(
                            path, {number: f"{found[1]};"}, path, range(number, later + 1), name
                        )
                    break
                depth += use.count("{") - use.count("}")
                if depth < 0 or use.lstrip().startswith("#"):
                    break


def unset(name: str, find: Callable[[Project], Iterator[Plant]]) -> Kind:
    return Kind(f"unset {name}", UNSET, find)


KINDS = [
    unset("scalar, host", partial(first_values, "scalar", False)),
    unset("scalar, device", partial(first_values, "scalar", True)),
    unset("index, host", partial(first_values, "index", False)),
    unset("index, device", partial(first_values, "index", True)),
    unset("dim3", partial(first_values, "dim3", None)),
    unset("accumulator", partial(first_values, "accumulator", None)),
    unset("reduction variable", partial(first_values, "reduction variable", None)),
    unset("in one arm", one_arm),
    unset("scalar, C", partial(c_initializers, False)),
    unset("accumulator, C", partial(c_initializers, True)),
    Kind("unallocated local", {"unallocated-array"}, local_allocations),
    Kind("unallocated module array", {"unallocated-array"}, module_allocations),
]
