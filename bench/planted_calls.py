"""Slips in calls of externals and libraries, in arithmetic, and in the statements of C kernels."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from plants import Kind, Plant, Project, Statement, Unit, in_place_of, split_list, within

Finder = Callable[[Project], Iterator[Plant]]

CALL = re.compile(r"(call\s+|\w+\s*=\s*(?:\w+\s*\+\s*)?)(\w+)\s*\((.*)\)$")
BLAS = r"(cublas)?[dz](gemm|gemv|axpy|scal|trsm|ger)(_v2)?$"
OTHER_DATATYPE = {
    "mpi_double_precision": "mpi_real4",
    "mpi_real8": "mpi_real4",
    "mpi_real": "mpi_integer",
    "mpi_integer": "mpi_real8",
    "mpi_double_complex": "mpi_complex8",
}
OTHER_PLAN = {"d2z": "z2d", "z2d": "d2z", "z2z": "c2c", "c2c": "z2z", "r2c": "c2r", "c2r": "r2c"}


@dataclass(frozen=True)
class Call:
    unit: Unit
    statement: Statement
    head: str
    name: str
    arguments: list[str]

    def changed(self, arguments: list[str] | None = None, name: str = "") -> Plant:
        listed = ", ".join(self.arguments if arguments is None else arguments)
        return replaced(self.unit, self.statement, f"{self.head}{name or self.name}({listed})")

    def with_argument(self, position: int, text: str) -> Plant:
        return self.changed([*self.arguments[:position], text, *self.arguments[position + 1 :]])


def replaced(unit: Unit, statement: Statement, text: str) -> Plant:
    lines = range(statement.first, statement.last + 1)
    return Plant(unit.path, in_place_of(statement, text), unit.path, lines)


def statements(project: Project) -> Iterator[tuple[Unit, Statement]]:
    """Those that can be written again on one line."""
    for unit in project.units:
        if unit.path.suffix.lower() != ".f":
            yield from ((unit, it) for it in unit.statements if not it.is_labelled)


def calls(project: Project, pattern: str) -> Iterator[Call]:
    for unit, statement in statements(project):
        found = CALL.match(statement.text)
        if found and re.match(pattern, found[2]) and ";" not in found[3]:
            yield Call(unit, statement, found[1], found[2], split_list(found[3]))


def external_calls(project: Project) -> Iterator[tuple[Call, Unit]]:
    defined = {it.name: it for it in project.units if not it.host and it.kind == "subroutine"}
    nearer = {it.name for it in project.units if it.host}
    for call in calls(project, ""):
        callee = defined.get(call.name)
        if (
            callee
            and call.name not in nearer
            and call.arguments != [""]
            and callee.path != call.unit.path
        ):
            yield call, callee


def transposed(name: str, choice: int = 0) -> str:
    places = [it for it in range(len(name) - 2, 0, -1) if name[it] != name[it + 1]]
    at = places[choice % len(places)]
    return f"{name[:at]}{name[at + 1]}{name[at]}{name[at + 2 :]}"


def external_count(project: Project) -> Iterator[Plant]:
    return (call.changed(call.arguments[:-1]) for call, _ in external_calls(project))


def external_scalar(wanted: str, wrong: str) -> Finder:
    def find(project: Project) -> Iterator[Plant]:
        for call, callee in external_calls(project):
            for position, dummy in enumerate(callee.dummies):
                declared = callee.declaration(dummy)
                is_scalar = declared.endswith("@") and "dimension" not in declared
                if is_scalar and re.match(wanted, declared) and callee.uses(dummy):
                    yield call.with_argument(position, wrong)

    return find


def is_host_array(declared: str) -> bool:
    is_array = "dimension" in declared or "@(" in declared
    return is_array and not re.search("device|managed|character", declared)


def device_dummy(project: Project) -> Iterator[Plant]:
    """The procedure is ported, and its caller is not. Mapped data may be on the device already."""
    for call, callee in external_calls(project):
        text = "".join(project.lines(call.unit.path)).lower()
        if re.search(r"\$(acc|omp target)", text) or callee.path.suffix.lower() == ".f":
            continue
        # A file that repeats the mistake is told so at its first call.
        lines = range(1, call.statement.last + 1)
        for dummy, actual in zip(callee.dummies, call.arguments, strict=False):
            declarations = callee.declaration(dummy), call.unit.declaration(actual)
            if all(map(is_host_array, declarations)) and callee.uses(dummy):
                last = callee.specification[-1]
                edits = in_place_of(last, f"{last.text}; attributes(device) :: {dummy}")
                yield Plant(callee.path, edits, call.unit.path, lines, dummy)


def wide_offset(project: Project) -> Iterator[Plant]:
    """A loop gets 100,000 trips, and an offset of 8 bytes to each trip's row."""
    for unit, statement in statements(project):
        loop = re.fullmatch(r"do (\w+) ?= ?1 ?,[^,]+", statement.text)
        if loop and re.match(r"integer\s*@", unit.declaration(loop[1])):
            offset = f"block; integer(8) :: at; at = ({loop[1]} - 1) * 65536 + 1; end block"
            yield replaced(unit, statement, f"do {loop[1]} = 1, 100000; {offset}")


def other_memory(pattern: str) -> Finder:
    def find(project: Project) -> Iterator[Plant]:
        for call in calls(project, pattern):
            for position, name in enumerate(call.arguments):
                twin = name.removesuffix("_d")
                declared = call.unit.declaration(twin)
                if "device" in call.unit.declaration(name) and declared and twin != name:
                    yield call.with_argument(position, twin)

    return find


def misspelt_external(project: Project) -> Iterator[Plant]:
    for call in (call for call, _ in external_calls(project) if len(call.name) > 4):
        name = transposed(call.name, call.statement.first)
        yield replace(call.changed(name=name), name=name, is_alone=True)


def missing_ierror(project: Project) -> Iterator[Plant]:
    for call in calls(project, "mpi_"):
        if call.head.startswith("call") and "err" in call.arguments[-1]:
            yield call.changed(call.arguments[:-1])


def mpi_argument(change: Callable[[str], str | None]) -> Finder:
    def find(project: Project) -> Iterator[Plant]:
        for call in calls(project, "mpi_(?!type|file_set)"):
            for position, argument in enumerate(call.arguments):
                if other := change(argument):
                    yield call.with_argument(position, other)

    return find


def misspelt_constant(name: str) -> str | None:
    is_constant = re.fullmatch(r"mpi_(comm_world|sum|max|min|integer|double_precision)", name)
    return transposed(name) if is_constant else None


def missing_wait(project: Project) -> Iterator[Plant]:
    """No other wait of the procedure names this request before it is started again."""
    for call in calls(project, "mpi_wait(all)?$"):
        given = call.arguments[call.name == "mpi_waitall"].replace(" ", "")
        request = re.findall(r"\w+", given)[0]
        uses = [it for it in call.unit.uses(request) if "mpi_" in it.text]
        above, below = (
            [it for it in uses if it.first < call.statement.first],
            [it for it in uses if it.first > call.statement.first],
        )
        is_started = any(re.search(r"mpi_i\w+\s*\(", it.text) for it in above)
        if is_started and not any("mpi_wait" in it.text for it in below[:1] + above[-1:]):
            yield within(call.unit, in_place_of(call.statement, "continue"), request)


def blas_precision(project: Project) -> Iterator[Plant]:
    for call in calls(project, BLAS):
        at = len("cublas") if call.name.startswith("cublas") else 0
        single = {"d": "s", "z": "c"}[call.name[at]]
        yield call.changed(name=f"{call.name[:at]}{single}{call.name[at + 1 :]}")


def plan_type(project: Project) -> Iterator[Plant]:
    for unit, statement in statements(project):
        made = re.search(r"cufft\w*plan\w*\s*\(\s*(\w+).*cufft_(\w2\w)\b", statement.text)
        runs = (it for it in calls(project, r"cufftexec\w2\w$") if made)
        if (
            made
            and made[2] in OTHER_PLAN
            and any(
                it.unit.path == unit.path and re.match(rf"{made[1]}\b", it.arguments[0])
                for it in runs
            )
        ):
            text = statement.text.replace(f"cufft_{made[2]}", f"cufft_{OTHER_PLAN[made[2]]}")
            yield Plant(unit.path, in_place_of(statement, text), None, range(0), made[1])


def stream_for_bytes(project: Project) -> Iterator[Plant]:
    for unit, statement in statements(project):
        text, count = re.subn(r",\s*0\s*,(\s*[a-z][^>]*>>>)", r",\1", statement.text)
        if count:
            stream = re.findall(r",\s*0\s*,\s*([a-z]\w*)[^>]*>>>", statement.text)[0]
            yield replace(replaced(unit, statement, text), name=stream)


def narrow_stream(project: Project) -> Iterator[Plant]:
    for unit in project.units:
        for statement in unit.specification:
            text, count = re.subn(r"\([^(]*cuda_stream_kind\s*\)", "", statement.text)
            created = (it for it in calls(project, "cudastreamcreate") if count)
            for name in {re.findall(r"\w+", it.arguments[0])[0] for it in created}:
                if re.search(rf"\b{name}\b", text):
                    yield Plant(unit.path, in_place_of(statement, text), None, range(0), name)


def count_in_bytes(project: Project) -> Iterator[Plant]:
    for call in calls(project, "cudamemcpy(async)?$"):
        yield call.with_argument(2, f"({call.arguments[2]}) * kind({call.arguments[0]})")


def in_assignments(pattern: str, wrong: str, only_kernels: bool) -> Finder:
    def find(project: Project) -> Iterator[Plant]:
        for unit, statement in statements(project):
            on_device = unit.is_kernel or statement.in_kernel_loop
            text, count = re.subn(pattern, wrong, statement.text, count=1)
            if count and re.match(r"\w+(\(.*\))?\s*=", text) and (on_device or not only_kernels):
                # One warning stands for all of a procedure's literals.
                plant = within(unit, in_place_of(statement, text))
                yield plant if only_kernels else replaced(unit, statement, text)

    return find


def in_c(pattern: str, wrong: str) -> Finder:
    """Looks outside all conditionals, comments and macros of the files that hold only device code."""

    def find(project: Project) -> Iterator[Plant]:
        for path in (it for it in project.sources if it.suffix == ".cl"):
            source = "\n".join(project.lines(path))
            source = re.sub(
                r"/\*.*?\*/", lambda it: "\n" * it[0].count("\n"), source, flags=re.DOTALL
            )
            depth, is_macro = 0, False
            for number, line in enumerate(source.split("\n"), 1):
                depth += bool(re.match(r"\s*#\s*if", line)) - bool(re.match(r"\s*#\s*endif", line))
                is_code = not depth and not is_macro and not line.lstrip().startswith("#")
                is_macro = line.rstrip().endswith("\\")
                text, count = re.subn(pattern, wrong, line.split("//")[0].rstrip(), count=1)
                if count and is_code:
                    yield Plant(path, {number: text}, path, range(number, number + 3))

    return find


MISMATCH = {"external-mismatch", "argument-mismatch", "host-argument", "device-argument"}
LIBRARY = {"library-argument"}
LOCAL = r"^(\s+)((?:const )?(?:int|float) (\w+) = [^;,]*;)$"

KINDS = [
    Kind("external: an argument left out", {"argument-count"}, external_count),
    Kind("external: a real for an integer", MISMATCH, external_scalar("integer", "1.5")),
    Kind("external: an integer of another kind", MISMATCH, external_scalar("integer", "1_2")),
    Kind("external: a host array for a device one", MISMATCH, device_dummy),
    Kind("external: a misspelt name", {"misspelt-name"}, misspelt_external),
    Kind("MPI: no ierror", {"argument-count"}, missing_ierror),
    Kind(
        "MPI: a misspelt constant",
        {"misspelt-name", "undeclared-name"},
        mpi_argument(misspelt_constant),
    ),
    Kind("MPI: another datatype", {"mpi-datatype"}, mpi_argument(OTHER_DATATYPE.get)),
    Kind("MPI: no wait", {"unwaited-request"}, missing_wait),
    Kind("BLAS: another precision", LIBRARY, blas_precision),
    Kind("BLAS and cuFFT: a host array", LIBRARY, other_memory(f"cufftexec|{BLAS}")),
    Kind("cuFFT: another plan type", {"fft-plan-type"}, plan_type),
    Kind("CUDA: a stream for the shared bytes", {"misused-stream"}, stream_for_bytes),
    Kind("CUDA: a stream of 4 bytes", {"misused-stream"}, narrow_stream),
    Kind("CUDA: a count in bytes", {"wrong-count"}, count_in_bytes),
    Kind(
        "arithmetic: 1/2 for 0.5",
        {"integer-division"},
        in_assignments(r"(?<=[=+(-])\s*0\.5\w*\s*\*", "1/2*", False),
    ),
    Kind(
        "arithmetic: a single-precision literal",
        {"lost-digits"},
        in_assignments(r"\d*\.\d*(d0|_dp|_rkind|_mykind)\s*\*", "0.15*", True),
    ),
    Kind("arithmetic: an offset past 32 bits", {"integer-overflow"}, wide_offset),
    Kind("C: a printf format", {"printf-format"}, in_c(LOCAL, r'\1\2 printf("%s", \3);')),
    Kind(
        "C: = in a condition",
        {"assignment-in-condition", "not-assignable"},
        in_c(r"(if ?\(\w+ ?)==( ?\w+\))", r"\1=\2"),
    ),
    Kind(
        "C: an empty if",
        {"empty-if"},
        in_c(r"^(\s*if ?\([^()]*\))(\s*(return|continue);)$", r"\1;\2"),
    ),
    Kind("C: & beside ==", {"precedence"}, in_c(r"(if ?\(\w+)( ?== ?0\))", r"\1 & 1\2")),
    Kind("C: a missing return", {"missing-return"}, in_c(r"^( {2}| {4}|\t)return [^;]+;$", r"\1")),
    Kind("C: a shift that is too wide", {"wide-shift"}, in_c(r"(<<|>>)\s*\d+\b(?=.*;)", r"\1 64")),
    Kind(
        "C: an unsigned >= 0",
        {"unsigned-comparison"},
        in_c(
            r"for ?\(int (\w+) ?= ?0; ?\1 ?< ?(\w+);[^)]*\)", r"for (uint \1 = \2; \1 >= 0; \1--)"
        ),
    ),
    Kind(
        "C: set and never used",
        {"unused-variable"},
        in_c(LOCAL, r"\1\2 float spare; spare = \3 * get_local_id(0);"),
    ),
]
