// A pack stands for any number of arguments.
#include <hip/hip_runtime.h>

__global__ void fill(float *a, int n, float value) { if (threadIdx.x < n) a[threadIdx.x] = value; }

template <class... Args> void launch(Args... args) { fill<<<1, 32>>>(args...); }
template <class... Args> auto clear(Args... args) { return hipMemset(args...); }
template <class... Ts> __device__ void zero(Ts &...xs) { ((xs = 0), ...); }
template <class... Ts> __device__ float third(Ts... xs) { return fmaf(xs...); }

__global__ void user(float *a) {
    float x, y;
    zero(x, y);
    a[threadIdx.x] = third(x, y, 1.f);
}

void run(float *a) {
    launch(a, 32, 1.f);
    clear(a, 0, 32 * sizeof(float));
}
