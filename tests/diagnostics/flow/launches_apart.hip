// What one launch of a kernel does says nothing of another, or of one in a branch that is not taken.
#include <hip/hip_runtime.h>

template <int SIZE> __global__ void reverse(float *a) {
  __shared__ float tile[SIZE];
  tile[threadIdx.x] = a[threadIdx.x];
  __syncthreads();
  a[threadIdx.x] = tile[SIZE - 1 - threadIdx.x];
}

void by_size(float *a) {
  int size = 64;
  dim3 block(size);
  if (size == 32)
    reverse<32><<<1, block>>>(a);
  else
    reverse<64><<<1, block>>>(a);
}

__global__ void sum(const int *in, int *out, int n) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
    atomicAdd(&total, in[i]);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = total;
}

void in_two_passes(int *in, int *out, int n) {
  sum<<<64, 256>>>(in, out, n);
  sum<<<1, 256>>>(out, out, 64);
  sum<<<64, 256>>>(out, out, n); // expect: aliased-launch
}

__global__ void align(bool is_second_pass, int *ends) {
  int length = 0;
  if (is_second_pass) length = ends[threadIdx.x];
  ends[threadIdx.x] = length + 1;
}

void first_pass() {
  int *ends;
  hipMalloc(&ends, 64 * sizeof(int));
  align<<<1, 64>>>(false, ends);
}
