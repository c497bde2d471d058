#include <hip/hip_runtime.h>
#include <cmath>
#include <vector>

constexpr int kThreads = 256;

__global__ void guarded(float *a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 0;
}

__global__ void unguarded(float *a)
{
    a[blockIdx.x * blockDim.x + threadIdx.x] = 0;  // expect: missing-guard
}

__global__ void off_by_one(float *a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n) a[i] = 0;  // expect: missing-guard
}

__global__ void clamped(float *out, const float *a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = a[min(i, n - 1)];
    if (i >= n) return;
    out[i] = x;
}

__global__ void __launch_bounds__(128) bounded() {}

__global__ void staged(float *a)
{
    extern __shared__ float s[];
    s[threadIdx.x] = a[threadIdx.x];
}

static int divide_up(int count, int size) { return (count + size - 1) / size; }

void launch(float *a, int n, int threads)
{
    guarded<<<1, 2048>>>(a, n);  // expect: launch-limit
    dim3 block(32, 32);
    guarded<<<1, block>>>(a, n);
    block.y = 64;
    hipLaunchKernelGGL(guarded, dim3(1), block, 0, 0, a, n);  // expect: launch-limit
    bounded<<<1, kThreads>>>();  // expect: launch-limit

    const int blocks = (n + kThreads - 1) / kThreads;
    guarded<<<blocks, kThreads>>>(a, n);
    clamped<<<blocks, kThreads>>>(a, a, n);
    off_by_one<<<blocks, kThreads>>>(a, n);
    unguarded<<<divide_up(n, 128), 128>>>(a);
    guarded<<<kThreads, blocks>>>(a, n);  // expect: swapped-grid-and-block
    hipLaunchKernelGGL(guarded, dim3(kThreads), dim3(blocks), 0, 0, a, n);  // expect: swapped-grid-and-block
    guarded<<<n / kThreads, kThreads>>>(a, n);  // expect: truncated-grid
    guarded<<<ceil(n / 256), 256>>>(a, n);  // expect: truncated-grid
    guarded<<<ceil(n / 256.0), 256>>>(a, n);
    guarded<<<(n + 255) >> 8, 256>>>(a, n);

    staged<<<1, 64>>>(a);  // expect: dynamic-shared-size
    staged<<<1, threads, threads>>>(a);  // expect: dynamic-shared-size
    hipLaunchKernelGGL(staged, 1, threads, threads * sizeof(float), 0, a);
}

void adds_a_block(float *a, int n)
{
    guarded<<<n / 256 + (n % 256 != 0), 256>>>(a, n);
    int blocks = n / 256;
    if (blocks * 256 < n) blocks++;
    guarded<<<blocks, 256>>>(a, n);
}
