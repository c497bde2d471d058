# fmt: off
import numpy as np
import pyopencl as cl

SOURCE = """
kernel void add(global int *a, int step) { a[get_global_id(0)] += step; }
"""


def from_file(ctx, queue, n, rest):
    program = cl.Program(ctx, open("kernels.cl").read()).build()  # noqa: SIM115
    a = cl.Buffer(ctx, cl.mem_flags.READ_WRITE, 4 * n)
    program.scale(queue, (n,), None, a, np.float32(2), np.int32(n), wait_for=None)
    program.scale(queue, (n,), None, a, *rest)
    program.scael(queue, (n,), None, a)  # expect: unknown-kernel
    program.scale(queue, (n,), None, a, np.int32(n))  # expect: kernel-argument
    program.scale(queue, (n,), None, a, np.float64(2), np.int32(n))  # expect: kernel-argument
    program.scale(queue, (n,), None, a, 2.0, np.int32(n))  # expect: kernel-argument
    program.scale(queue, (n,), None, np.zeros(n), np.float32(2), np.int32(n))  # expect: kernel-argument
    program.stage(queue, (n,), (64,), a, cl.LocalMemory(256))
    program.stage(queue, (n,), (32,), a, cl.LocalMemory(256))  # expect: work-group-size
    program.get_build_info(ctx.devices[0], cl.program_build_info.LOG)

    kernel = cl.Kernel(program, "scale")
    kernel.set_arg(0, a)
    kernel.set_arg(2, np.int32(n))
    cl.enqueue_nd_range_kernel(queue, kernel, (n,), None)  # expect: unset-kernel-argument


class Adder:
    def __init__(self, ctx):
        self.program = cl.Program(ctx, SOURCE).build()
        self.add = self.program.add
        self.add.set_scalar_arg_dtypes([None, np.int32])

    def run(self, queue, a):
        self.add(queue, a.shape, None, a.data, 1)
        self.add(queue, a.shape, None, a.data)  # expect: kernel-argument
        self.program.add(queue, a.shape, None, a.data, 1)  # expect: kernel-argument
        self.program.scale(queue, a.shape, None, a.data)  # expect: unknown-kernel


def generated(ctx, queue, make_source):
    cl.Program(ctx, make_source()).build().add(queue, (1,), None)  # expect: unseen-kernel
