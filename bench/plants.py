"""What `planted.py` and the files of kinds share: projects, their statements, and mistakes."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

FREE_FORM = {".cuf", ".f90", ".f95", ".f03", ".f08"}
FIXED_FORM = {".f", ".for"}
C_FAMILY = {".cl", ".cu", ".hip", ".cpp"}

OPENS_UNIT = re.compile(
    r"(?!end\b)(?:[\w(),*=\s]*?[\s)])?(subroutine|function)\s+(\w+)\s*(?:\(([^)]*)\))?"
    r"|(program|module)\s+(?!procedure\b)(\w+)$"
)
ENDS_UNIT = re.compile(r"end\s*(subroutine|function|program|module)\b|end$")
TYPE = r"(?:integer|real|logical|complex|double\s*precision|character|type\s*\(|class\s*\()"
DECLARATION = re.compile(
    rf"{TYPE}|(use|implicit|external|intrinsic|parameter|save|data|common|dimension|equivalence"
    r"|namelist|attributes|include|import|private|public)\b(?!\s*=)"
)
OPENS_BLOCK = re.compile(r"(\w+\s*:\s*)?(if\s*\(.*\)\s*then$|do\b(?!\s*=)|select\s*(case|type))")
NEXT_ARM = re.compile(r"else\s*(if\b.*)?$|case\b(?!\s*=)")
ENDS_BLOCK = re.compile(r"end\s*(if|do|select)\b")


@dataclass(frozen=True)
class Statement:
    """In lower case, with no label, comment or continuation mark, and with its strings emptied."""

    text: str
    first: int
    last: int
    # The lines that open the arms and loops around it, outermost first.
    arms: tuple[int, ...] = ()
    is_labelled: bool = False
    in_kernel_loop: bool = False


@dataclass
class Unit:
    """A Fortran procedure, main program or module."""

    path: Path
    kind: str
    name: str
    header: Statement
    dummies: list[str]
    host: "Unit | None"
    # For each name, its type, attributes and bounds as they are written.
    declared: dict[str, str] = field(default_factory=dict)
    specification: list[Statement] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    inner: list["Unit"] = field(default_factory=list)
    # The words of its inactive branches and of its conditional lines.
    hidden: set[str] = field(default_factory=set)
    last: int = 0

    @property
    def is_kernel(self) -> bool:
        return "global" in self.header.text.split(self.kind)[0]

    def declaration(self, name: str) -> str:
        return self.declared.get(name) or (self.host.declaration(name) if self.host else "")

    def uses(self, name: str) -> list[Statement]:
        word = re.compile(rf"(?<![\w%]){name}\b")
        return [it for it in self.statements if name in it.text and word.search(it.text)]


@dataclass
class Project:
    root: Path
    sources: list[Path]
    defines: set[str]
    # The files that call OpenCL, HIP or CUDA from the host.
    hosts: list[Path] = field(default_factory=list)

    def lines(self, path: Path) -> list[str]:
        return (self.root / path).read_text(encoding="latin-1").split("\n")

    @cached_property
    def units(self) -> list[Unit]:
        fortran = [it for it in self.sources if it.suffix.lower() not in C_FAMILY]
        return [unit for path in fortran for unit in read_units(self, path)]

    @cached_property
    def in_modules(self) -> dict[str, str]:
        modules = (it for it in self.units if it.kind == "module")
        return {name: declaration for it in modules for name, declaration in it.declared.items()}

    def declaration(self, unit: Unit, name: str) -> str:
        return unit.declaration(name) or self.in_modules.get(name, "")


@dataclass(frozen=True)
class Plant:
    """One mistake. Lines count from 1, and an edit replaces a whole line by one line."""

    path: Path
    edits: Mapping[int, str]
    # It is caught by a new error or warning in these lines of `seen_in`, or anywhere if that is None.
    seen_in: Path | None
    lines: range
    # A word that the message must hold.
    name: str = ""
    # A second mistake with that word would make it look meant.
    is_alone: bool = False


@dataclass(frozen=True)
class Kind:
    name: str
    codes: set[str]
    find: Callable[[Project], Iterator[Plant]]


def in_place_of(statement: Statement, text: str) -> dict[int, str]:
    rest = {line: "" for line in range(statement.first + 1, statement.last + 1)}
    return {statement.first: f"      {text}", **rest}


def within(unit: Unit, edits: Mapping[int, str], name: str = "") -> Plant:
    return Plant(unit.path, edits, unit.path, range(unit.header.first, unit.last + 1), name)


def split_list(text: str) -> list[str]:
    """At the commas that no bracket holds."""
    items, depth, start = [], 0, 0
    for at, letter in enumerate(text):
        depth += (letter in "([") - (letter in ")]")
        if letter == "," and depth == 0:
            items.append(text[start:at].strip())
            start = at + 1
    return [*items, text[start:].strip()]


def active_lines(lines: list[str], defines: set[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is code under these macros. Only `defined` is understood."""
    levels: list[tuple[bool, bool]] = []
    for line in lines:
        directive = re.match(r"\s*#\s*(\w*)\s*(.*)", line)
        word, rest = directive.groups() if directive else ("", "")
        if word in ("if", "ifdef", "ifndef", "elif", "else"):
            was_taken = levels.pop()[1] if word in ("elif", "else") and levels else False
            holds = word == "else" or is_true(rest, defines) != (word == "ifndef")
            levels.append((holds and not was_taken, holds or was_taken))
        elif word == "endif" and levels:
            levels.pop()
        yield ("", True) if directive else (line, all(is_on for is_on, _ in levels))


def is_true(condition: str, defines: set[str]) -> bool:
    def holds(term: str) -> bool:
        names = [it for it in re.findall(r"\w+", term) if it != "defined"]
        return bool(names and names[0] in defines | {"1"}) != term.strip("( ").startswith("!")

    return any(all(map(holds, either.split("&&"))) for either in condition.split("||"))


def read_statements(project: Project, path: Path) -> Iterator[tuple[Statement, bool]]:
    is_fixed = path.suffix.lower() in FIXED_FORM
    text, first, last, is_open = "", 0, 0, False
    for number, (line, is_on) in enumerate(active_lines(project.lines(path), project.defines), 1):
        if is_fixed and line[:1] in ("c", "C", "*"):
            continue
        line = re.sub(r"'[^']*'|\"[^\"]*\"", "''", line.lower().replace("!@cuf", "     "))
        if not is_on or re.match(r"\s*!(\$ |@)", line):
            yield Statement(line, number, number), False
            continue
        code = line.strip() if line.lstrip().startswith("!$cuf") else line.split("!")[0].strip()
        if not code:
            continue
        if is_fixed and line[:5].isspace() and line[5:6].strip():
            text += code[1:]
        elif is_open:
            text += code.lstrip("&")
        else:
            yield Statement(text, first, last), True
            text, first = code, number
        text, last, is_open = text.rstrip("&"), number, code.endswith("&")
    yield Statement(text, first, last), True


def read_units(project: Project, path: Path) -> Iterator[Unit]:
    units: list[Unit] = []
    arms: list[int] = []
    terminals: list[str] = []
    skipping, kernel_depth = 0, None
    for raw, is_on in read_statements(project, path):
        label, text = re.findall(r"(\d*)\s*(.*)", raw.text)[0]
        if not is_on:
            if units:
                units[-1].hidden.update(re.findall(r"\w+", text))
        elif re.match(r"(abstract\s+)?interface\b|type\b\s*(,|::|\w+$)", text):
            skipping += 1
        elif skipping or not text:
            skipping -= bool(re.match(r"end\s*(interface|type)", text))
        elif opens := OPENS_UNIT.match(text):
            kind, name = opens[1] or opens[4], opens[2] or opens[5]
            host = units[-1] if units else None
            units.append(Unit(path, kind, name, raw, split_list(opens[3] or ""), host))
            (host.inner if host else []).append(units[-1])
            arms, terminals, kernel_depth = [], [], None
        elif not units or text == "contains":
            continue
        elif ENDS_UNIT.match(text):
            units[-1].last = raw.last
            yield units.pop()
        elif not units[-1].statements and DECLARATION.match(text):
            declare(units[-1], raw)
        else:
            if NEXT_ARM.match(text) or ENDS_BLOCK.match(text) and label not in terminals:
                arms = arms[:-1]
            is_inside = kernel_depth is not None
            placed = Statement(text, raw.first, raw.last, tuple(arms), bool(label), is_inside)
            units[-1].statements.append(placed)
            while terminals and terminals[-1] == label:
                terminals, arms = terminals[:-1], arms[:-1]
            if OPENS_BLOCK.match(text) or NEXT_ARM.match(text):
                arms.append(raw.first)
                terminals += re.findall(r"^do\s*(\d+)", text)
            if text.startswith("!$cuf"):
                kernel_depth = len(arms)
            elif kernel_depth == len(arms):
                kernel_depth = None


def declare(unit: Unit, statement: Statement) -> None:
    unit.specification.append(statement)
    text = statement.text
    typed = re.match(rf"{TYPE}\s*(\*\s*\d+|\([^)]*\))?|attributes\s*\([^)]*\)", text)
    if typed:
        head, _, names = (
            text.partition("::") if "::" in text else (typed[0], "", text[typed.end() :])
        )
        for entity in split_list(names):
            if name := re.match(r"\w+", entity):
                bounds = entity[name.end() :].strip()
                unit.declared[name[0]] = f"{unit.declared.get(name[0], '')}{head} @{bounds}"
