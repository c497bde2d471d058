#include <hip/hip_runtime.h>

__global__ void unrolled_tail(float *out)
{
    __shared__ float s[64];
    int t = threadIdx.x;
    s[t] = t;
    __syncthreads();
    if (t < 32) s[t] += s[t + 32];
    if (t < 16) s[t] += s[t + 16];  // expect: missing-barrier
    __syncthreads();
    if (t < 8) s[t] += s[t + 8];
    __syncwarp();
    if (t < 4) s[t] += s[t + 4];
    __syncthreads();
    if (t == 0) out[blockIdx.x] = s[0] + s[1] + s[2] + s[3];
}

__global__ void warp_sync_is_not_enough(float *out)
{
    extern __shared__ float s[];
    s[threadIdx.x] = threadIdx.x;
    __syncwarp();
    out[threadIdx.x] = s[blockDim.x - 1 - threadIdx.x];  // expect: missing-barrier
}

__global__ void warp_totals(float *out, const float *in)
{
    __shared__ float totals[32];
    float x = in[threadIdx.x];
    for (int d = 16; d > 0; d /= 2)
        x += __shfl_down(x, d);
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = x;
    if (threadIdx.x < blockDim.x / 32) out[threadIdx.x] = totals[threadIdx.x];  // expect: missing-barrier
}

__global__ void reused_around_a_loop(float *a, int steps)
{
    __shared__ float s[130];
    int t = threadIdx.x + 1;
    float mine = a[t];
    for (int step = 0; step < steps; step++) {
        s[t] = mine;
        __syncthreads();
        mine = s[t - 1] + s[t + 1];  // expect: missing-barrier
    }
    a[t] = mine;
}

__global__ void alternates_buffers(float *a, int steps)
{
    __shared__ float s[2][130];
    int t = threadIdx.x + 1;
    float mine = a[t];
    for (int step = 0; step < steps; step++) {
        s[step % 2][t] = mine;
        __syncthreads();
        mine = s[step % 2][t - 1] + s[step % 2][t + 1];
    }
    a[t] = mine;
}

__global__ void counts(int *count, const float *x, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        if (x[i] > 0) count[0]++;  // expect: missing-atomic
}

__global__ void ignores_the_index(int *count) { *count += 1; }  // expect: missing-atomic

__global__ void one_thread_for_each_block(int *counts) { counts[blockIdx.x] += 1; }

__global__ void last_block_sums(float *partial, unsigned *done)
{
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = blockIdx.x;
        __threadfence();
        if (atomicInc(done, gridDim.x) == gridDim.x - 1)
            for (int b = 1; b < gridDim.x; b++) partial[0] += partial[b];
    }
}

void launch(int *count) { ignores_the_index<<<4, 64>>>(count); }

__global__ void histogram(const unsigned char *data, unsigned *out) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  atomicAdd(&bins[data[threadIdx.x]], 1); // expect: missing-barrier
  __syncthreads();
  out[threadIdx.x] = bins[threadIdx.x];
}

__global__ void histogram_read_early(const unsigned char *data, unsigned *out) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[data[threadIdx.x]], 1);
  out[threadIdx.x] = bins[threadIdx.x]; // expect: missing-barrier
}

__global__ void own_bins(const unsigned char *data, unsigned *out) {
  __shared__ unsigned bins[64][4];
  for (int k = 0; k < 4; k++) bins[threadIdx.x][k] = k;
  out[threadIdx.x] = bins[threadIdx.x][data[threadIdx.x] & 3];
}

// Only a small halo lets any thread past the guard.
__global__ void past_halo(const float *in, float *out, int n, int halo) {
  __shared__ float tile[256];
  int t = threadIdx.x, i = blockIdx.x * (256 - 2 * halo) + t - halo;
  if (i < 0 || i >= n) return;
  tile[t] = in[i];
  if (t >= halo && t < 255) out[i] = tile[t + 1]; // expect: missing-barrier
}
