#include <hip/hip_runtime.h>

__constant__ double table[8193];  // expect: constant-memory-limit

__global__ void small_tile(float *a)
{
    __shared__ float tile[16][16];
    tile[threadIdx.y][threadIdx.x] = 0;  // expect: out-of-bounds
}

__global__ void left_neighbour(float *a)
{
    __shared__ float s[64];
    s[threadIdx.x] = a[threadIdx.x];
    __syncthreads();
    int t = threadIdx.x;
    a[t] = s[t - 1];  // expect: out-of-bounds
    if (t > 0) a[t] += s[t - 1];
}

__global__ void one_trip_too_many(float *a)
{
    float w[8];  // expect: unused-variable
    for (int k = 0; k <= 8; k++)
        w[k] = a[k];  // expect: out-of-bounds
}

__global__ void large_tile(float *a)
{
    __shared__ float tile[128][128];  // expect: shared-memory-limit
    tile[0][threadIdx.x] = a[0];
}

void launch(float *a) { small_tile<<<1, dim3(16, 32)>>>(a); }
// args: --arch sm_80
