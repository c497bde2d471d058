// Nothing is held against a host that another build of its kernels fits.
#include <CL/cl.h>

void bind(cl_program program, double value, int step, cl_kernel other)
{
    cl_kernel fill = clCreateKernel(program, "fill", NULL), count = clCreateKernel(program, "count", NULL);
    clSetKernelArg(fill, 1, sizeof value, &value);
    clSetKernelArg(fill, 2, sizeof value, &value);  // expect: kernel-argument
    clSetKernelArg(count, 1, sizeof step, &step);
    clCreateKernel(program, "fills", NULL);  // expect: unseen-kernel
    clSetKernelArg(other, 7, sizeof step, &step);  // expect: unseen-kernel
}
