#include <CL/cl.h>

static cl_kernel shared_scale;

static cl_kernel load(cl_program program, const char *name) { return clCreateKernel(program, name, NULL); }

void names(cl_program program)
{
    const char *name = "stgae";  // expect: unknown-kernel
    shared_scale = clCreateKernel(program, "scale", NULL);
    clCreateKernel(program, name, NULL);
    load(program, "transpose");  // expect: unknown-kernel
}

void values(cl_mem a, float *h, double wide, cl_int n, cl_float factor)
{
    clSetKernelArg(shared_scale, 0, sizeof(void *), (void *)&a);
    clSetKernelArg(shared_scale, 0, sizeof(cl_mem), NULL);
    clSetKernelArg(shared_scale, 0, sizeof(cl_mem), a);  // expect: kernel-argument
    clSetKernelArg(shared_scale, 0, sizeof(cl_mem), &h);  // expect: kernel-argument
    clSetKernelArg(shared_scale, 0, n * 0 + sizeof(float), &factor);  // expect: kernel-argument
    clSetKernelArg(shared_scale, 1, sizeof factor, &factor);
    clSetKernelArg(shared_scale, 1, sizeof(int), &n);  // expect: kernel-argument
    clSetKernelArg(shared_scale, 1, sizeof(float), &wide);  // expect: kernel-argument
    clSetKernelArg(shared_scale, 2, sizeof(int), NULL);  // expect: kernel-argument
    clSetKernelArg(shared_scale, 3, sizeof(int), &n);  // expect: kernel-argument
}

void counted(cl_command_queue queue, cl_program program, cl_mem a, float factor, int n)
{
    size_t global[2] = {1024, 1}, local[2] = {128, 1};
    int at = 0;
    cl_kernel k = clCreateKernel(program, "scale", NULL);
    clSetKernelArg(k, at++, sizeof a, &a);
    clSetKernelArg(k, ++at, sizeof n, &n);
    clEnqueueNDRangeKernel(queue, k, 1, NULL, global, local, 0, NULL, NULL);  // expect: unset-kernel-argument

    k = clCreateKernel(program, "stage", NULL);
    clSetKernelArg(k, 0, sizeof a, &a);
    clSetKernelArg(k, 1, 64 * sizeof(float), NULL);
    clEnqueueNDRangeKernel(queue, k, 2, NULL, global, local, 0, NULL, NULL);  // expect: work-group-size
    local[0] = 64;
    clEnqueueNDRangeKernel(queue, k, 2, NULL, global, local, 0, NULL, NULL);
    global[0] = 1000;
    clEnqueueNDRangeKernel(queue, k, 2, NULL, global, local, 0, NULL, NULL);  // expect: work-group-size
}

static void bind_rest(cl_kernel k, float factor, int n)
{
    clSetKernelArg(k, 1, sizeof factor, &factor);
    clSetKernelArg(k, 2, sizeof n, &n);
}

void bind_elsewhere(cl_kernel k);

void helped(cl_command_queue queue, cl_program program, cl_mem a, size_t n)
{
    cl_kernel here = clCreateKernel(program, "scale", NULL), there = clCreateKernel(program, "scale", NULL);
    clSetKernelArg(here, 0, sizeof a, &a);
    bind_rest(here, 2, n);
    clEnqueueNDRangeKernel(queue, here, 1, NULL, &n, NULL, 0, NULL, NULL);
    clSetKernelArg(there, 0, sizeof a, &a);
    bind_elsewhere(there);
    clEnqueueNDRangeKernel(queue, there, 1, NULL, &n, NULL, 0, NULL, NULL);
}

void transfers(cl_context context, cl_command_queue queue, float *h, int n)
{
    cl_mem a = clCreateBuffer(context, 0, n * sizeof(float), NULL, NULL);
    clEnqueueWriteBuffer(queue, a, 1, 0, n * sizeof(float), h, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, a, 1, 0, n, h, 0, NULL, NULL);  // expect: byte-count
    clEnqueueReadBuffer(queue, a, 1, 0, n * sizeof(double), h, 0, NULL, NULL);  // expect: byte-count
}

static void set_arg(cl_kernel k, int index, size_t size, void *data) { clSetKernelArg(k, index, size, data); }
static void make(cl_program program, cl_kernel *made) { *made = clCreateKernel(program, "scale", NULL); }

void wrapped(cl_command_queue queue, cl_program program, cl_mem a, size_t n)
{
    cl_kernel k;
    make(program, &k);
    cl_kernel *current = &k;
    set_arg(k, 0, sizeof a, &a);
    set_arg(k, 2, sizeof n, &n);  // expect: kernel-argument
    clSetKernelArg(*current, 5, sizeof a, &a);  // expect: kernel-argument
}

void ranges(cl_command_queue queue, int narrow, size_t one)
{
    clEnqueueNDRangeKernel(queue, shared_scale, 1, NULL, &narrow, NULL, 0, NULL, NULL);  // expect: work-group-size
    clEnqueueNDRangeKernel(queue, shared_scale, 2, NULL, &one, NULL, 0, NULL, NULL);  // expect: work-group-size
}
