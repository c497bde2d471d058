"""Checks generated sources at one size and at ten times that size, and prints the growth."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Cost, side_by_side

Files = dict[str, str]


def kernel_and_launch(n: int) -> str:
    return f"""\
  attributes(global) subroutine scale{n}(a, n)
    integer, value :: n
    real :: a(n)
    integer :: i
    i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
    if (i <= n) a(i) = {n} * a(i)
  end subroutine
  subroutine launch{n}(a, n)
    integer :: n
    real, device :: a(n)
    call scale{n}<<<(n + 255) / 256, 256>>>(a, n)
  end subroutine
"""


def module(name: str, uses: str, procedures: str) -> str:
    head = f"module {name}\n{uses}  implicit none\n  integer :: count_{name}\n"
    return f"{head}contains\n{procedures}end module\n"


def project(size: int) -> Files:
    return {
        f"m{n}.cuf": module(f"m{n}", "  use cudafor\n", kernel_and_launch(n)) for n in range(size)
    }


def fortran_file(size: int) -> Files:
    return {"a.cuf": module("m", "", "".join(map(kernel_and_launch, range(size))))}


def fortran_procedure(size: int, prefix: str = "") -> Files:
    declarations = "".join(f"  real :: v{n}\n" for n in range(size))
    body = "".join(f"  v{n} = a({n + 1})\n  if (v{n} > 0) b = b + v{n}\n" for n in range(size))
    head = f"{prefix}subroutine s(a)\n  implicit none\n  real :: a(*), b\n"
    return {"a.cuf": f"{head}{declarations}  b = 0\n{body}end\n"}


def fortran_kernel(size: int) -> Files:
    return fortran_procedure(size, "attributes(global) ")


def module_chain(size: int) -> Files:
    def link(n: int) -> str:
        procedure = f"  subroutine s{n}\n    count_m{n} = count_m0 + abs({n})\n  end subroutine\n"
        return module(f"m{n}", f"  use m{n - 1}\n" if n else "", procedure)

    return {f"m{n}.f90": link(n) for n in range(size)}


def opencl_file(size: int) -> Files:
    kernels = (
        f"kernel void k{n}(global float *a) {{ a[get_global_id(0)] *= sqrt({n}.0f); }}\n"
        for n in range(size)
    )
    return {"a.cl": "".join(kernels)}


def opencl_kernel(size: int) -> Files:
    body = "".join(f"  float v{n} = a[{n}];\n  if (v{n} > 0) b += v{n};\n" for n in range(size))
    head = "kernel void k(global const float *a, global float *out) {\n  float b = 0;\n"
    return {"a.cl": f"{head}{body}  out[get_global_id(0)] = b;\n}}\n"}


def included_declarations(size: int) -> Files:
    def procedures(n: int) -> str:
        body = "  implicit none\n  include 'common.inc'\n  v0 = 1\nend\n"
        return "".join(f"subroutine s{n}_{k}\n{body}" for k in range(5))

    declarations = "".join(f"  real :: v{n}\n" for n in range(300))
    return {"common.inc": declarations} | {f"f{n}.f90": procedures(n) for n in range(size)}


def doubling_types(size: int) -> Files:
    types = "  type t0\n    real :: x = 0\n  end type\n" + "".join(
        f"  type t{n + 1}\n    type(t{n}) :: a, b\n  end type\n" for n in range(size)
    )
    kernel = f"""\
  attributes(global) subroutine k(v, w)
    type(t{size}) :: v(*), w(*)
    v(threadIdx%x){"%a" * size}%x = 1
    w(threadIdx%x) = v(threadIdx%x)
  end subroutine
"""
    return {"a.cuf": f"module m\n{types}contains\n{kernel}end module\n"}


def namesake_folders(size: int) -> Files:
    main = "program p\n  use m\n  include 'sizes.inc'\n  count_m = n\nend\n"
    folder = {
        "m.f90": module("m", "", ""),
        "p.f90": main,
        "sizes.inc": "  integer, parameter :: n = 1\n",
    }
    return {f"d{n}/{name}": text for n in range(size) for name, text in folder.items()}


def generic_specifics(size: int) -> Files:
    types = "".join(f"  type t{n}\n    real :: x\n  end type\n" for n in range(size))
    names = "".join(f"    module procedure s{n}\n" for n in range(size))
    specifics = "".join(
        f"  subroutine s{n}(a)\n    type(t{n}) :: a\n    if (a%x > 0) call g(t{n}(0))\n  end\n"
        for n in range(size)
    )
    generic = f"  interface g\n{names}  end interface\n"
    return {"a.f90": f"module m\n{types}{generic}contains\n{specifics}end module\n"}


def overridden_files(size: int) -> Files:
    overrides = (f'[[overrides]]\nfiles = ["f{n}.f90"]\ndefines = ["N={n}"]\n' for n in range(size))
    sources = {f"f{n}.f90": f"subroutine s{n}\n  print *, N\nend\n" for n in range(size)}
    return {"cuf.toml": "".join(overrides)} | sources


def errors_on_one_line(size: int) -> Files:
    total = " + ".join(f"missing{n}" for n in range(size))
    return {"a.f90": f"subroutine s\n  implicit none\n  print *, {total}\nend\n"}


def template_includers(size: int) -> Files:
    steps = "".join(
        f"  s[t] = a[i] * {n};\n  __syncthreads();\n  a[i] += s[N - 1 - t];\n  __syncthreads();\n"
        for n in range(20)
    )
    header = f"""\
template <int N> __global__ void k(float *a) {{
  __shared__ float s[N];
  int t = threadIdx.x, i = blockIdx.x * N + t;
{steps}}}
"""
    launches = "".join(f"  k<{n + 1}><<<4, {n + 1}>>>(a);\n" for n in range(64))
    return {"k.cuh": header} | {
        f"f{n}.cu": f'#include "k.cuh"\nvoid run{n}(float *a) {{\n{launches}}}\n'
        for n in range(size)
    }


def doubling_structs(size: int) -> Files:
    structs = "struct t0 { float x = 0; };\n" + "".join(
        f"struct t{n + 1} {{ t{n} a, b; }};\n" for n in range(size)
    )
    body = f"  v[threadIdx.x]{'.a' * size}.x = 1;\n  w[threadIdx.x] = v[threadIdx.x];\n"
    return {"a.cu": f"{structs}__global__ void k(t{size} *v, t{size} *w) {{\n{body}}}\n"}


SHAPES: list[tuple[str, Callable[[int], Files], int]] = [
    ("Files in a project", project, 1000),
    ("Kernels in a Fortran file", fortran_file, 500),
    ("Variables and branches in a procedure", fortran_procedure, 2000),
    ("Variables and branches in a Fortran kernel", fortran_kernel, 1000),
    ("Modules in a chain", module_chain, 300),
    ("Files whose procedures each include 300 declarations", included_declarations, 300),
    ("Types that each hold two of the one before", doubling_types, 3),
    ("Folders with the same module and include names", namesake_folders, 200),
    ("Specifics of one generic", generic_specifics, 200),
    ("Files, each with its own overrides", overridden_files, 200),
    ("Errors on one line", errors_on_one_line, 500),
    ("Files that each make 64 instances of one header's kernel", template_includers, 3),
    ("Structs that each hold two of the one before", doubling_structs, 3),
    ("Kernels in an OpenCL file", opencl_file, 500),
    ("Variables and branches in an OpenCL kernel", opencl_kernel, 1000),
]


def cost_of(checker: Path, files: Files) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text)
        flags = [] if "cuf.toml" in files else ["--isolated"]
        return side_by_side([[str(checker), *flags]], Path(folder), runs=5)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuf_check", type=Path)
    checker = parser.parse_args().cuf_check.resolve()
    print("| Shape | Sizes | Seconds | Time grows | Memory grows |\n|---|---|---|---|---|")
    for title, generate, size in SHAPES:
        small, large = (cost_of(checker, generate(n)) for n in (size, 10 * size))
        print(
            f"| {title} | {size:,}, {10 * size:,} | {small.seconds:.3f}, {large.seconds:.3f} "
            f"| {large.seconds / small.seconds:.1f}× | {large.mebibytes / small.mebibytes:.1f}× |"
        )


if __name__ == "__main__":
    main()
