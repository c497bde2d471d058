#include <unistd.h>

#if not defined(__NVCC__) and not defined(__HIPCC__)
#define __device__
#endif
#ifndef _POSIX_VERSION
#error "this needs POSIX"
#endif

class Field {
 public:
  Field(int n);
  Field(Field &other);
  void add(Field &other);
};

template <int N> struct Lanes;
template <> struct Lanes<1> {
  float data;
  __device__ void fill(float value);
};
__device__ void Lanes<1>::fill(float value) { data = value; }

__device__ constexpr int tile_bytes(int n) { return 4 * n; }
__device__ int twice(int n) { return 2 * n; }

__global__ void clear(float *out) {
  __shared__ float tile[Tmax];
  out[twice(threadIdx.x)] = 0;
}

int bytes() { return tile_bytes(8); }
int wrong() { return twice(8); } // expect: error
