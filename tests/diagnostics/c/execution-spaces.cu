#include <cuda_runtime.h>
#include <cstdlib>

__constant__ float weights[4];
__device__ int counter;
float host_scale = 2.0f;
constexpr int width = 4;
constexpr int square(int n) { return n * n; }

float on_host(float x);
__device__ float on_device(float x) { return x; }
__host__ __device__ float anywhere(float x) { return x; }
__global__ void child(float *x) {}

__global__ void parent(float *x, int n)
{
    __shared__ float tile[width][square(width)];
    __shared__ float sized[n];  // expect: not-constant
    __shared__ float negative[square(width) - 17];  // expect: invalid-declaration
    __shared__ int total = 0;  // expect: invalid-initializer
    float mine = on_device(weights[0]) + anywhere(width) + square(n);
    mine = on_host(mine);  // expect: execution-space
    mine = rand();  // expect: execution-space
    mine = host_scale;  // expect: execution-space
    weights[1] = mine;  // expect: not-assignable
    threadIdx.x = 0;  // expect: not-assignable
    child(x);  // expect: missing-chevrons
    mine = sqrt(n) + pow(mine, 2) + min(n, 1u) + threadIdx.w;  // expect: unknown-member
    mine = x[treadIdx.x];  // expect: undeclared-name
    __syncthread();  // expect: undeclared-name
    double *wide = x;  // expect: type-mismatch
    atomicAdd(&counter, 1);
    atomicAdd(counter, 1);  // expect: no-matching-overload
    mine = 1  // expect: syntax-error
    if (n) return;
}

void run(float *x)
{
    host_scale = anywhere(on_host(1.0f));
    host_scale = on_device(1.0f);  // expect: execution-space
    parent(x, 1);  // expect: missing-chevrons
}
