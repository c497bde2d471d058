#include <cooperative_groups.h>
namespace cg = cooperative_groups;

// Threads pass different numbers of calls that may or may not be barriers.
__global__ void blur(float *out, cudaTextureObject_t image) {
  __shared__ float row[80];
  cg::thread_block block = cg::this_thread_block();
  row[threadIdx.x] = tex1D<float>(image, threadIdx.x);
  if (threadIdx.x < 16) row[64 + threadIdx.x] = tex1D<float>(image, 64 + threadIdx.x);
  cg::sync(block);
  out[threadIdx.x] = row[threadIdx.x] + row[threadIdx.x + 16];
}

// A warp's lanes agree on the data that its number picks.
__global__ void pairs(const int *list, float *x) {
  int warp = threadIdx.x / 32, lane = threadIdx.x & 31;
  int own = list[2 * warp] * 32 + lane, other = list[2 * warp + 1] * 32 + lane;
  if (own != other) x[own] = __shfl_sync(0xffffffff, x[other], 0);
}

__global__ void halo(float *out, const float *in, int n) {
  __shared__ float tile[68];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x < 60) tile[threadIdx.x] = in[i];
  __syncthreads();
  if (i < n) out[i] = tile[threadIdx.x];
}

void launch(float *out, float *in, int n) { halo<<<(n + 63) / 64, 64>>>(out, in, n); }

// The guard is on another size than the one that the grid comes from.
__global__ void edges(float *out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = i;
}

void launch_edges(float *out, int cells) { edges<<<cells / 64 + 1, 64>>>(out, cells + 1); }

__global__ void quarters(float *out) {
  int region = blockIdx.y * (gridDim.x >> 2) + (blockIdx.x >> 2);
  out[(4 * region + (blockIdx.x & 3)) * blockDim.x + threadIdx.x] = blockIdx.y;
}
