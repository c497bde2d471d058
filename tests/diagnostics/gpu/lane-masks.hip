#include <hip/hip_runtime.h>

__global__ void narrow_mask(int *a) {
  a[threadIdx.x] = __shfl_sync(0xffffffff, a[threadIdx.x], 0); // expect: lane-mask-type
}

__global__ void kept_in_32_bits(const int *a, int *out) {
  int t = threadIdx.x, lane = t % warpSize;
  unsigned votes = __ballot(a[t]); // expect: truncated-lane-mask
  unsigned long long all = __ballot(a[t] > 1);
  int count = __popc(all); // expect: truncated-lane-mask
  int before = __popcll(all & ((1u << lane) - 1)); // expect: truncated-lane-mask
  if (all == 0xffffffff) count++; // expect: truncated-lane-mask
  out[t] = votes + count + before;
}

__global__ void whole(const int *a, int *out) {
  int t = threadIdx.x, lane = t % warpSize;
  unsigned long long all = __ballot_sync(~0ull, a[t]);
  bool any = all;
  unsigned low = all & 0xff;
  out[t] = __popcll(all & ((1ull << lane) - 1)) + any + low + __shfl_sync(__activemask(), t, 0);
}

__global__ void by_halves(const int *a, int *out) {
  unsigned long long all = __ballot(a[threadIdx.x]);
  out[threadIdx.x] = __popc(all) + __popc(all >> 32);
}

__global__ void __launch_bounds__(32) one_narrow_wave(int *a) { a[threadIdx.x] = __popc(__ballot(a[threadIdx.x])); }

template <int W> __global__ void either(int *a) {
  if constexpr (W == 32) a[threadIdx.x] = __popc(__ballot(a[threadIdx.x]));
  else a[threadIdx.x] = __popcll(__ballot(a[threadIdx.x]));
}

void start(int *a, int n) { either<32><<<1, n>>>(a); }
