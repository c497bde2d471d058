#include <hip/hip_runtime.h>

struct Interval {
    float low, high;
};

__device__ Interval add(const Interval &a, const Interval &b) {
    return {a.low + b.low, a.high + b.high};
}

__device__ void widen(Interval &interval, float by = 0.5f) { interval.high += by; }

// cuf: run --grid 2 --block 32 --arg n=150
extern "C" __global__ void intervals(const Interval *in, float *out, size_t n) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        auto sum = add(in[i], in[n - 1 - i]);
        widen(sum);
        out[i] = sum.high - sum.low;
    }
}

template <int Degree> __device__ double horner(const double *coefficients, double x) {
    double value = 0;
#pragma unroll
    for (int k = Degree; k >= 0; --k) value = value * x + coefficients[k];
    return value;
}

// cuf: run --grid 1 --block 32
extern "C" __global__ void polynomial(const double *__restrict__ coefficients, double *x) {
    x[threadIdx.x] = horner<5>(coefficients, x[threadIdx.x]) - static_cast<int>(4 * x[threadIdx.x]);
}
