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
