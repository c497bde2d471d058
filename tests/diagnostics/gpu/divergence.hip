#include <hip/hip_runtime.h>

__device__ float warp_sum(float x)
{
    for (int d = 16; d > 0; d /= 2)
        x += __shfl_down_sync(~0ull, x, d);
    return x;
}

__global__ void first_warp(float *out, const float *in)
{
    if (threadIdx.x < 32) {
        float sum = warp_sum(in[blockIdx.x * 32 + threadIdx.x]);
        if (threadIdx.x == 0) out[blockIdx.x] = sum;
    }
}

__global__ void one_warp_for_each_row(float *out, const float *in, int rows)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    if (row < rows) {
        float sum = warp_sum(in[row * 32 + threadIdx.x % 32]);
        if (threadIdx.x % 32 == 0) out[row] = sum;
    }
}

__global__ void guarded_shuffle(float *a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        a[i] += __shfl_xor_sync(~0ull, a[i], 1);  // expect: divergent-warp-operation
}

__global__ void mask_from_a_vote(float *a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long mask = __ballot_sync(~0ull, i < n);
    if (i < n)
        a[i] += __shfl_xor_sync(mask, a[i], 1);
}

__global__ void guarded_barrier(float *a, int nx, int ny)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < nx && y < ny) {
        a[y * nx + x] = 0;
        __syncthreads();  // expect: divergent-barrier
    }
}

__global__ void returns_early(float *a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    __syncthreads();  // expect: barrier-after-return
    a[i] = 0;
}

template <int Size>
__global__ void in_a_template(float *a)
{
    if (threadIdx.x < Size / 2)
        __syncthreads();  // expect: divergent-barrier
    if (threadIdx.x < Size)
        __syncthreads();
}

void launch(float *a)
{
    in_a_template<128><<<1, 128>>>(a);
    in_a_template<512><<<1, 512>>>(a);
}
