// args: --arch gfx1100
#include <hip/hip_runtime.h>

#if !defined(__GFX11__) || !defined(__gfx1100__) || __AMDGCN_WAVEFRONT_SIZE != 32
#error the target's macros are missing
#endif

__global__ void k(int *a) {
  unsigned votes = __ballot(a[threadIdx.x]);
  a[threadIdx.x] = __shfl_sync(0xffffffff, votes, 0); // expect: lane-mask-type
}

__global__ void idle() {}

void start(int *a) {
  idle<<<dim3(1, 70000), dim3(1, 1, 128)>>>();
  k<<<1, 32, 65537>>>(a); // expect: launch-limit
}
