// The host's sizes show faults in its kernels.
#include <CL/cl.h>

void run(cl_context context, cl_command_queue queue, cl_program program, cl_mem given, int n)
{
    size_t local = 128, global = (n + local - 1) / local * local;
    cl_mem a = clCreateBuffer(context, 0, n * sizeof(float), NULL, NULL);
    cl_kernel reverse = clCreateKernel(program, "reverse", NULL);
    cl_kernel clear = clCreateKernel(program, "clear", NULL);
    cl_kernel guarded = clCreateKernel(program, "guarded", NULL);
    clSetKernelArg(reverse, 0, sizeof given, &given);
    clSetKernelArg(clear, 0, sizeof a, &a);
    clSetKernelArg(clear, 1, sizeof n, &n);
    clSetKernelArg(guarded, 0, sizeof a, &a);
    clSetKernelArg(guarded, 1, sizeof n, &n);
    clEnqueueNDRangeKernel(queue, reverse, 1, NULL, &local, &local, 0, NULL, NULL);
    clEnqueueNDRangeKernel(queue, clear, 1, NULL, &global, &local, 0, NULL, NULL);
    clEnqueueNDRangeKernel(queue, guarded, 1, NULL, &global, &local, 0, NULL, NULL);
}

void wait(cl_command_queue queue, cl_program program)
{
    const size_t local = 64, global = 1024;
    int all = 1024, fewer = 1000;
    cl_kernel whole = clCreateKernel(program, "whole", NULL), ragged = clCreateKernel(program, "ragged", NULL);
    clSetKernelArg(whole, 0, sizeof all, &all);
    clSetKernelArg(ragged, 0, sizeof fewer, &fewer);
    clEnqueueNDRangeKernel(queue, whole, 1, NULL, &global, &local, 0, NULL, NULL);
    clEnqueueNDRangeKernel(queue, ragged, 1, NULL, &global, &local, 0, NULL, NULL);
}
