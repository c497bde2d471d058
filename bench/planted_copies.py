"""Copies and waits that are left out, arrays that are given twice, and bounds that do not fit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from planted_values import is_array, is_inside, is_local, reads
from plants import Kind, Plant, Project, Statement, Unit, in_place_of, split_list, within

COPY = re.compile(r"(\w+)\s*(?:\([:, ]*\))?\s*=\s*(\w+)\s*(?:\([:, ]*\))?$")


@dataclass(frozen=True)
class Launch:
    host: Unit
    statement: Statement
    kernel: Unit
    chevrons: list[str]
    actuals: list[str]

    def dummy(self, actual: str) -> str | None:
        return dict(zip(self.actuals, self.kernel.dummies, strict=False)).get(actual)

    def rewritten(self, chevrons: list[str], actuals: list[str]) -> dict[int, str]:
        text = f"call {self.kernel.name}<<<{', '.join(chevrons)}>>>({', '.join(actuals)})"
        return in_place_of(self.statement, text)


def launches(project: Project) -> Iterator[Launch]:
    kernels = [it for it in project.units if it.is_kernel]
    for unit in project.units:
        for statement in unit.statements:
            if found := re.match(r"call\s+(\w+)\s*<<<(.*)>>>\s*\((.*)\)$", statement.text):
                named = [it for it in kernels if it.name == found[1]]
                nearest = [it for it in named if it.path == unit.path] or named
                if len(nearest) == 1:
                    yield Launch(
                        unit, statement, nearest[0], split_list(found[2]), split_list(found[3])
                    )


def writes(statement: Statement, name: str) -> bool:
    return re.match(rf"(if\s*\(.*\)\s*)?{name}\s*\([^=]*\)\s*=(?!=)", statement.text) is not None


class Device:
    """What the statements of a project do to arrays on the device."""

    def __init__(self, project: Project) -> None:
        self.launches = {(it.host.path, it.statement.first): it for it in launches(project)}

    def uses(self, unit: Unit, statement: Statement, name: str) -> list[tuple[Statement, str]]:
        launch = self.launches.get((unit.path, statement.first))
        if launch and (dummy := launch.dummy(name)):
            return [(it, dummy) for it in launch.kernel.uses(dummy)]
        return [(statement, name)] if statement.in_kernel_loop else []

    def reads(self, unit: Unit, statement: Statement, name: str) -> bool:
        return any(reads(*it) for it in self.uses(unit, statement, name)[:1])

    def writes(self, unit: Unit, statement: Statement, name: str) -> bool:
        return any(writes(*it) for it in self.uses(unit, statement, name))


def arrays(unit: Unit, attribute: str) -> list[str]:
    return [name for name, it in unit.declared.items() if attribute in it and is_array(it)]


def unfilled(project: Project) -> Iterator[Plant]:
    device = Device(project)
    for unit in project.units:
        for name in (it for it in arrays(unit, "device") if is_local(unit, it)):
            uses = [it for it in unit.uses(name) if not re.search(r"allocate\s*\(", it.text)]
            fills = len(uses) > 1 and re.match(rf"{name}\s*(\([:, ]*\))?\s*=[^;]*$", uses[0].text)
            if fills and device.reads(unit, uses[1], name):
                yield within(unit, in_place_of(uses[0], "continue"), name)


def downloads(project: Project) -> Iterator[tuple[Unit, Statement, str, str]]:
    """Copies to the host whose results the host reads next."""
    for unit in project.units:
        for statement in unit.statements:
            copy = COPY.match(statement.text)
            if (
                copy
                and copy[2] in arrays(unit, "device")
                and is_array(unit.declared.get(copy[1], ""))
            ):
                later = [it for it in unit.uses(copy[1]) if it.first > statement.first][:1]
                is_read = any(
                    reads(it, copy[1]) and is_inside(it, statement) and not COPY.match(it.text)
                    for it in later
                )
                if is_read and not re.search("device|managed|pointer", unit.declared[copy[1]]):
                    yield unit, statement, copy[1], copy[2]


def stale(project: Project) -> Iterator[Plant]:
    device = Device(project)
    for unit, statement, host, twin in downloads(project):
        earlier = [it for it in unit.uses(twin) if it.first < statement.first]
        if earlier and device.writes(unit, earlier[-1], twin):
            yield within(unit, in_place_of(statement, "continue"), host)


def unfinished_copies(project: Project) -> Iterator[Plant]:
    """A download becomes asynchronous, into an array that becomes pinned if it can."""
    for unit, statement, host, twin in downloads(project):
        following = next(it for it in unit.statements if it.first > statement.first)
        is_pinnable = "allocatable" in unit.declared[host] or host in unit.dummies
        sees_runtime = any(re.match(r"use\s+cudafor$", it.text) for it in unit.specification)
        if is_pinnable and sees_runtime:
            copy = f"if (cudaMemcpyAsync({host}, {twin}, size({host})) /= 0) stop"
            edits = in_place_of(statement, f"{copy}; print *, {host}")
            if "allocatable" in unit.declared[host] and "pinned" not in unit.declared[host]:
                last = unit.specification[-1]
                edits |= in_place_of(last, f"{last.text}; attributes(pinned) :: {host}")
            if not following.is_labelled:
                yield within(unit, edits, host)


def managed_reads(project: Project) -> Iterator[Plant]:
    """The host prints a managed array just after the launch or the loop that writes it."""
    device = Device(project)
    for unit in project.units:
        for name in arrays(unit, "managed"):
            for write in (it for it in unit.uses(name) if device.writes(unit, it, name)):
                end, nest = write, [write]
                if write.in_kernel_loop:
                    start = max(
                        it.first
                        for it in unit.statements
                        if it.first < write.first and not it.in_kernel_loop
                    )
                    stop = min(
                        (
                            it.first
                            for it in unit.statements
                            if it.first > write.first and not it.in_kernel_loop
                        ),
                        default=unit.last,
                    )
                    nest = [it for it in unit.statements if start < it.first < stop]
                    end = nest[-1]
                # The host waits for a reduction.
                if not any(re.match(r"(\w+)\s*=.*\b\1\b", it.text) for it in nest):
                    yield within(unit, in_place_of(end, f"{end.text}; print *, {name}"), name)


def lost_scalars(project: Project) -> Iterator[Plant]:
    """A reduction becomes a plain assignment."""
    for unit in project.units:
        for statement in (it for it in unit.statements if it.in_kernel_loop):
            update = re.match(
                r"(\w+)\s*=\s*(?:\1\s*\+(.*)|m(?:ax|in)\s*\(\s*\1\s*,(.*)\))$", statement.text
            )
            if update and not re.search("device|managed", unit.declaration(update[1])):
                uses = unit.uses(update[1])
                before, after = (
                    uses[: uses.index(statement)][-1:],
                    uses[uses.index(statement) + 1 :][:1],
                )
                is_alone = not any(
                    it.in_kernel_loop or it.text.startswith("!") for it in before + after
                )
                if (
                    is_alone
                    and any(reads(it, update[1]) for it in after)
                    and len(split_list(update[3] or "")) == 1
                ):
                    yield within(
                        unit,
                        in_place_of(statement, f"{update[1]} = {update[2] or update[3]}"),
                        update[1],
                    )


def global_indices(kernel: Unit) -> list[str]:
    assignments = (
        re.match(r"(\w+)\s*=.*blockidx.*threadidx|(\w+)\s*=.*threadidx.*blockidx", it.text)
        for it in kernel.statements
    )
    return [it[1] or it[2] for it in assignments if it]


def subscripts(kernel: Unit, name: str) -> set[str]:
    texts = (it.text.replace(" ", "") for it in kernel.uses(name))
    return {found for it in texts for found in re.findall(rf"\b{name}\(([^()]*)\)", it)}


def form(declaration: str) -> tuple[str, int]:
    """The type and the rank of an array."""
    bounds = re.findall(r"(?:dimension\s*|@)\((.*?)\)", declaration)
    return re.split(r"[,@]", declaration)[0].strip(), len(split_list("".join(bounds[-1:])))


def aliased(project: Project) -> Iterator[Plant]:
    """The kernel reads the input at another global index than it writes the output at."""
    for launch in launches(project):
        kernel, indices = launch.kernel, global_indices(launch.kernel)
        given = [
            (dummy, actual, declaration)
            for dummy, actual in zip(kernel.dummies, launch.actuals, strict=False)
            if re.search("device|managed", declaration := project.declaration(launch.host, actual))
            and is_array(declaration)
        ]
        written = [it for it in given if any(writes(use, it[0]) for use in kernel.uses(it[0]))]
        for output, source in ((a, b) for a in written for b in given if b not in written):
            elsewhere = subscripts(kernel, source[0]) - subscripts(kernel, output[0])
            is_shifted = any(
                re.search(rf"\b{index}[+-]\d", it) or it.split(",")[::-1] == own.split(",")
                for it in elsewhere
                for own in subscripts(kernel, output[0])
                for index in indices
            )
            if is_shifted and form(output[2]) == form(source[2]):
                actuals = [source[1] if it == output[1] else it for it in launch.actuals]
                yield within(launch.host, launch.rewritten(launch.chevrons, actuals), source[1])


def too_much_shared(project: Project) -> Iterator[Plant]:
    for launch in launches(project):
        shared = [it for it in launch.kernel.declared.values() if "shared" in it]
        is_raised = any("cudafuncsetattribute" in it.text for it in launch.host.statements)
        if any(re.search(r"@\([\w\s+,:-]*\d[\w\s+,:-]*\)", it) for it in shared) and not is_raised:
            chevrons = [*launch.chevrons[:2], "49152", *launch.chevrons[3:]]
            yield within(launch.host, launch.rewritten(chevrons, launch.actuals))


def guards(project: Project) -> Iterator[tuple[Launch, Statement, re.Match[str]]]:
    """Tests of a global index against a size. A constant size may fill its blocks, and need none."""
    for launch in launches(project):
        kernel, texts = (
            launch.kernel,
            [it.text for it in launch.host.statements + launch.host.specification],
        )
        sizes = " ".join(
            [
                launch.chevrons[0],
                *(it for it in texts if re.search(rf"\b{re.escape(launch.chevrons[0])}\s*=", it)),
            ]
        )
        if not re.search(r"ceiling|-\s*1\s*\)\s*/", sizes) or any(
            "griddim" in it.text for it in kernel.statements
        ):
            continue
        indices = global_indices(kernel)
        for statement in [it for it in kernel.statements if it.text.startswith("if")][:1]:
            for test in re.finditer(
                r"\b(\w+)\s*(<=|\.le\.)\s*(\w+)\s*(?=\)|\.and\.)", statement.text
            ):
                size = dict(zip(kernel.dummies, launch.actuals, strict=False)).get(test[3], test[3])
                if "parameter" in launch.host.declaration(size):
                    continue
                if test[1] in indices and any(
                    re.search(rf"\w\([^()]*\b{test[1]}\s*[,)]", it.text) for it in kernel.statements
                ):
                    yield launch, statement, test


def changed_guards(project: Project, change: str) -> Iterator[Plant]:
    for launch, statement, test in guards(project):
        text = statement.text[: test.start()] + test.expand(change) + statement.text[test.end() :]
        yield within(launch.kernel, in_place_of(statement, text))


def shifted_subscripts(project: Project) -> Iterator[Plant]:
    """A write goes one further along a global index, in an array whose bounds only the caller knows.

    The kernel has no test that spares an edge, and the caller's array has no room for a halo.
    """
    for launch in launches(project):
        kernel, indices = launch.kernel, global_indices(launch.kernel)
        tests = " ".join(it.text for it in kernel.statements if it.text.startswith("if"))
        for dummy, actual in zip(kernel.dummies, launch.actuals, strict=False):
            shapes = [
                project.declaration(launch.host, actual),
                *(it.text for it in launch.host.uses(actual) if "allocate" in it.text),
            ]
            if not re.search(r"\([:*, ]+\)", kernel.declaration(dummy)) or not shapes[0]:
                continue
            for statement in (it for it in kernel.uses(dummy) if writes(it, dummy)):
                write = re.search(
                    rf"\b{dummy}\s*\((?:[\w\s]*,)*\s*(\w+)\s*\)\s*=(?!=)", statement.text
                )
                if (
                    write
                    and write[1] in indices
                    and not re.match(rf"if\s*\((?!\s*{write[1]}\b)", statement.text)
                    and not re.search(rf"\b{write[1]}\s*(<[^=]|\.lt\.|==|\.eq\.)", tests)
                    and not any(re.search(r"[+*]|\w:[^:]", it) for it in shapes)
                ):
                    text = f"{statement.text[: write.end(1)]} + 1{statement.text[write.end(1) :]}"
                    yield within(kernel, in_place_of(statement, text), dummy)


BOUNDS = {"missing-guard", "out-of-bounds"}

KINDS = [
    Kind("device array never filled", {"unfilled-device-data"}, unfilled),
    Kind("no copy back", {"stale-host-copy", "unset-value"}, stale),
    Kind("read before a copy ends", {"unfinished-copy"}, unfinished_copies),
    Kind("managed read before the wait", {"unsynchronized-managed-access"}, managed_reads),
    Kind("scalar lost in a kernel loop", {"lost-loop-scalar"}, lost_scalars),
    Kind("input given as output", {"aliased-launch"}, aliased),
    Kind("static plus dynamic shared", {"dynamic-shared-size"}, too_much_shared),
    Kind("guard of one dimension lost", BOUNDS, lambda it: changed_guards(it, ".true.")),
    Kind("subscript past the caller's bounds", BOUNDS, shifted_subscripts),
]
