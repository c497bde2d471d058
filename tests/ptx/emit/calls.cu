// run: --kernel recursive
// has: .func (.param .b32 $result) fibonacci(
// has: call ($returned), fibonacci,
// run: --kernel prints
// has: .extern .func (.param .b32 $result) vprintf(
// run: --kernel bounded
// has: .maxntid 128, 1, 1 .minnctapersm 2
// run: --kernel scaled
// count 2: .visible .entry scaled_
// run: --kernel maths
// lacks: call
// lacks: add.f32
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void recursive(int *x) { *x = fibonacci(*x); }

__global__ void prints(float x) { printf("%d %f %s\n", threadIdx.x, x, "text"); }

__global__ void __launch_bounds__(128, 2) bounded() {}

template <typename T> __global__ void scaled(T *x) { *x *= 2; }

void launch(float *x, double *y) {
  scaled<<<1, 1>>>(x);
  scaled<<<1, 1>>>(y);
}

__global__ void maths(float *x) { *x = expf(*x); }
