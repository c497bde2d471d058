#include <hip/hip_runtime.h>

__global__ void largest(double *best, const double *x) {
  atomicMax(best, x[threadIdx.x]);
  unsafeAtomicAdd(best + 1, x[threadIdx.x]);
}
