#include <hip/hip_runtime.h>

__global__ void half_is_left_out(const float *a, float *sum) {
  float v = a[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) v += __shfl_down(v, step); // expect: literal-wave-size
  if (threadIdx.x % warpSize == 0) atomicAdd(sum, v);
}

__device__ float wave_sum(float v) {
  for (int step = warpSize / 2; step > 0; step /= 2) v += __shfl_xor(v, step);
  return v;
}

__global__ void counted_twice(const float *a, float *sum) {
  int lane = threadIdx.x & 31; // expect: literal-wave-size
  float v = wave_sum(a[threadIdx.x]);
  if (lane == 0) atomicAdd(sum, v);
}

__global__ void keeps_to_32(const float *a, float *sum) {
  int lane = threadIdx.x % 32;
  float v = a[threadIdx.x];
  for (int step = 16; step > 0; step /= 2) v += __shfl_down(v, step);
  v = __shfl(v, 0, 32);
  if (lane == 0) atomicAdd(sum, v);
}

__global__ void tiles_of_32(const float *a, float *sum) {
  int column = threadIdx.x % 32;
  float v = wave_sum(a[column]);
  if (threadIdx.x % warpSize == 0) atomicAdd(sum, v);
}
