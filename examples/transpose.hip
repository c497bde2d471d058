// A transpose through a shared tile, so that reads and writes both coalesce.
#include <hip/hip_runtime.h>

constexpr int tile = 16;

// cuf: run --grid 4,4 --block 16,16 --arg n=64 --arg in=iota:4096 --arg out=zeros:4096
__global__ void transpose(const float *in, float *out, int n)
{
    __shared__ float staged[tile][tile + 1];
    int x = blockIdx.x * tile + threadIdx.x, y = blockIdx.y * tile + threadIdx.y;
    if (x < n && y < n)
        staged[threadIdx.y][threadIdx.x] = in[y * n + x];
    __syncthreads();
    x = blockIdx.y * tile + threadIdx.x;
    y = blockIdx.x * tile + threadIdx.y;
    if (x < n && y < n)
        out[y * n + x] = staged[threadIdx.x][threadIdx.y];
}

void launch_transpose(const float *in, float *out, int n)
{
    int tiles = (n + tile - 1) / tile;
    transpose<<<dim3(tiles, tiles), dim3(tile, tile)>>>(in, out, n);
}
