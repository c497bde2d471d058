"""Mistakes in the host code of OpenCL, HIP and CUDA programs, for `planted.py`.

Places are picked from the text alone, whether or not the checker could follow them.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from plants import Kind, Plant, Project, active_lines

COPY = r"(?:hip|cuda)Memcpy(?:Async)?"
SET_ARGUMENT = "clSetKernelArg"
WIDE_TYPE = r"sizeof\s*\((?![^)]*(?:char|bool|int8))[^()]*\)"


@dataclass(frozen=True)
class Call:
    start: int
    end: int
    name: str
    # Each with the offset at which it starts.
    arguments: list[tuple[int, str]]

    def argument(self, position: int) -> str:
        return self.arguments[position][1]


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    # The same, with blanks for its comments, directives and inactive lines.
    code: str

    def calls(self, pattern: str, count: int = 0) -> Iterator[Call]:
        for found in re.finditer(rf"({pattern})\s*\(", self.code):
            arguments, depth, start = [], 1, found.end()
            for at in range(start, len(self.code)):
                depth += (self.code[at] in "([{") - (self.code[at] in ")]}")
                if depth == 0 or (depth == 1 and self.code[at] == ","):
                    text = self.code[start:at]
                    arguments.append((at - len(text.lstrip()), text.strip()))
                    start = at + 1
                if depth == 0:
                    break
            if len(arguments) >= count:
                yield Call(found.start(), start, found[1], arguments)

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def function(self, offset: int) -> range:
        """From the last brace in the first column to the next."""
        end = self.code.find("\n}", offset)
        return range(self.code.rfind("\n}", 0, offset) + 1, end if end > 0 else len(self.code))

    def edits(self, start: int, end: int, new: str) -> dict[int, str]:
        new += "\n" * (self.text.count("\n", start, end) - new.count("\n"))
        lines = (self.text[:start] + new + self.text[end:]).split("\n")
        return {it: lines[it - 1] for it in range(self.line(start), self.line(end) + 1)}

    def plant(self, start: int, end: int, new: str, seen: Call | None = None) -> Plant:
        first, last = (seen.start, seen.end) if seen else (start, end)
        lines = range(self.line(first), self.line(last) + 1)
        return Plant(self.path, self.edits(start, end, new), self.path, lines)

    def with_argument(self, call: Call, position: int, new: str) -> Plant:
        start, old = call.arguments[position]
        return self.plant(start, start + len(old), new, call)

    def anywhere(self, plant: Plant) -> Plant:
        """For a mistake that shows elsewhere in its file, which then gets no other."""
        return Plant(self.path, plant.edits, self.path, range(self.line(len(self.text)) + 1))


@cache
def read(root: Path, path: Path) -> Source:
    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\n]", " ", found[0])

    text = (root / path).read_text(encoding="latin-1")
    code = re.sub(r'"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*.*?\*/', blank, text, flags=re.DOTALL)
    code = re.sub(r"(?m)^[ \t]*#\s*define(?:.*\\\n)*.*", blank, code)
    lines = code.split("\n")
    kept = (new if is_on else "" for new, is_on in active_lines(lines, set()))
    return Source(path, text, "\n".join(new.ljust(len(old)) for new, old in zip(kept, lines)))


def kind(name: str, codes: str, find: Callable[[Source], Iterator[Plant]]) -> Kind:
    def in_project(project: Project) -> Iterator[Plant]:
        return (plant for path in project.hosts for plant in find(read(project.root, path)))

    return Kind(f"Host: {name}", set(codes.split()), in_project)


def slip(name: str) -> str:
    """With two letters in the middle swapped, or else with the last doubled."""
    pairs = (it for it in range(len(name) // 2, len(name) - 1) if name[it] != name[it + 1])
    at = next((it for it in pairs if name[it : it + 2].isalpha() and it > 0), None)
    return name + name[-1] if at is None else name[:at] + name[at + 1] + name[at] + name[at + 2 :]


def kernel_names(source: Source) -> Iterator[tuple[Call, int, str]]:
    for call in source.calls("clCreateKernel", 3):
        start, text = call.arguments[1]
        if text.startswith('"'):
            yield call, start + 1, text.strip('"')
        elif given := re.search(rf'\b{re.escape(text.split(".")[0])}\s*=\s*"(\w+)"', source.code):
            yield call, given.start(1), given[1]


def misspelt_kernels(source: Source) -> Iterator[Plant]:
    for _, start, name in kernel_names(source):
        yield source.anywhere(source.plant(start, start + len(name), slip(name)))


def indices_out_of_range(source: Source) -> Iterator[Plant]:
    calls = list(source.calls(SET_ARGUMENT, 4))
    for call in calls:
        if call.argument(1).isdigit():
            yield source.with_argument(call, 1, str(len(calls)))


def dropped_arguments(source: Source) -> Iterator[Plant]:
    calls = list(source.calls(SET_ARGUMENT, 4))
    slots = [(it.argument(0), it.argument(1)) for it in calls]
    for call, slot in zip(calls, slots):
        indices = [index for kernel, index in slots if kernel == slot[0]]
        if all(map(str.isdigit, indices)) and indices.count(slot[1]) == 1:
            yield source.anywhere(source.plant(call.start, call.end, "0"))


def wrong_sizes(source: Source) -> Iterator[Plant]:
    for call in source.calls(SET_ARGUMENT, 4):
        size = re.fullmatch(r"sizeof\s*\(([\w\s*]+)\)", call.argument(2))
        if size and "NULL" not in call.argument(3):
            is_narrow = re.search("int|float", size[1]) and "*" not in size[1]
            yield source.with_argument(call, 2, "sizeof(double)" if is_narrow else "sizeof(short)")


def required_groups(project: Project) -> Iterator[Plant]:
    """Gives a kernel an attribute that its host's constant local size does not fit."""
    for host in (read(project.root, it) for it in project.hosts):
        beside = (
            it for it in project.sources if it.suffix == ".cl" and it.parent == host.path.parent
        )
        kernels = [read(project.root, it) for it in beside]
        for made, _, name in kernel_names(host):
            handle = re.search(r"(\w+)\s*=\s*$", host.code[: made.start])
            for call in host.calls("clEnqueueNDRangeKernel", 9):
                local = re.escape(call.argument(5).lstrip("&"))
                given = re.findall(rf"\b{local}\s*(?:\[\d*\])?\s*=\s*\{{?\s*(\w+)", host.code)
                if (
                    handle
                    and handle[1] == call.argument(1)
                    and given
                    and not re.search("[a-z]", "".join(given))
                ):
                    for source in kernels:
                        for head in re.finditer(rf"kernel(\s+)void\s+{name}\b", source.code):
                            edits = source.edits(
                                *head.span(1), " __attribute__((reqd_work_group_size(7, 1, 1))) "
                            )
                            yield Plant(
                                source.path,
                                edits,
                                host.path,
                                range(host.line(call.start), host.line(call.end) + 1),
                            )


def copies(source: Source) -> Iterator[Call]:
    return (
        it for it in source.calls(COPY, 4) if re.search("HostToDevice|DeviceToHost", it.argument(3))
    )


def launches(source: Source) -> Iterator[Call]:
    return source.calls(r">>>|hipLaunchKernelGGL")


def host_pointers(source: Source) -> Iterator[Plant]:
    for copy in copies(source):
        device, host = (
            copy.argument(it) for it in ((0, 1) if "ToDevice" in copy.argument(3) else (1, 0))
        )
        is_mapped = re.search(rf"(Host|Managed)\w*\s*\([^;]*&\s*{re.escape(host)}\b", source.code)
        for launch in launches(source):
            is_declared = re.search(
                rf"\b{re.escape(host.lstrip('&').split('.')[0])}\b",
                source.code[source.function(launch.start).start : launch.start],
            )
            if launch.start in source.function(copy.start) and is_declared and not is_mapped:
                for position, (_, text) in enumerate(launch.arguments):
                    if text == device and text.isidentifier():
                        yield source.with_argument(launch, position, host)


def wrong_directions(source: Source) -> Iterator[Plant]:
    for call in copies(source):
        yield source.with_argument(
            call, 3, re.sub(r"(Host|Device)To(\w+)", r"\2To\1", call.argument(3))
        )


def swapped_pointers(source: Source) -> Iterator[Plant]:
    for call in copies(source):
        (start, target), (middle, origin) = call.arguments[:2]
        yield source.plant(start, middle + len(origin), f"{origin}, {target}", call)


def dropped_sizeofs(source: Source) -> Iterator[Plant]:
    for call in copies(source):
        count, done = re.subn(rf"\*\s*{WIDE_TYPE}|{WIDE_TYPE}\s*\*", "", call.argument(2))
        if done:
            yield source.with_argument(call, 2, count)


def early_frees(source: Source) -> Iterator[Plant]:
    for call in copies(source):
        device = call.argument(0 if "ToDevice" in call.argument(3) else 1)
        start = source.code.rfind("\n", 0, call.start) + 1
        if device.isidentifier() and source.code[:start].rstrip().endswith((";", "{", "}")):
            plant = source.plant(
                start, start, f"{call.name.split('Memcpy')[0]}Free({device}); ", call
            )
            inside = source.function(call.start)
            yield Plant(
                plant.path,
                plant.edits,
                plant.path,
                range(source.line(inside.start), source.line(inside.stop) + 1),
            )


def runtime_calls(source: Source) -> Iterator[Call]:
    return source.calls(r"\b(?:hip|cuda)(?!LaunchKernelGGL)[A-Z]\w+(?<!_t)")


def misspelt_locals(source: Source) -> Iterator[Plant]:
    for call in runtime_calls(source):
        before = source.code[source.function(call.start).start : call.start]
        for position, (_, name) in enumerate(call.arguments):
            is_local = name.isidentifier() and re.search(rf"[\w*]\s*[\s*]{name}\s*[=;,)]", before)
            if is_local and not name.isupper() and slip(name) not in source.text:
                yield source.with_argument(call, position, slip(name))


def misspelt_functions(source: Source) -> Iterator[Plant]:
    for call in source.calls(r"\b(?:hip|cuda)(?:Mem|Malloc|Free|Device|Event|Stream|Get|Set)\w*"):
        yield source.anywhere(
            source.plant(call.start, call.start + len(call.name), slip(call.name))
        )


def dropped_directions(source: Source) -> Iterator[Plant]:
    for call in copies(source):
        if len(call.arguments) == 4:
            yield source.plant(call.arguments[2][0] + len(call.argument(2)), call.end - 1, "", call)


KINDS = [
    kind("a misspelt kernel name", "unknown-kernel", misspelt_kernels),
    kind("an index out of range", "kernel-argument", indices_out_of_range),
    kind("an argument never set", "unset-kernel-argument", dropped_arguments),
    kind("an argument of the wrong size", "kernel-argument", wrong_sizes),
    Kind("Host: a local size that is not the required one", {"work-group-size"}, required_groups),
    kind("a host pointer given to a kernel", "wrong-memory", host_pointers),
    kind("a copy in the wrong direction", "copy-direction", wrong_directions),
    kind("a copy with its pointers swapped", "copy-direction", swapped_pointers),
    kind("a copy without `sizeof`", "byte-count", dropped_sizeofs),
    kind("a use after it is freed", "use-after-free", early_frees),
    kind("a misspelt local", "undeclared-name", misspelt_locals),
    kind("a misspelt function of the runtime", "undeclared-name", misspelt_functions),
    kind("a missing argument of the runtime", "argument-count", dropped_directions),
]
