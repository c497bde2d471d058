#include <hip/hip_runtime.h>
#include <vector>

namespace kernels {
template <typename T, int Step = 1>
__global__ void fill(T *x, T value, int n = 0) {}
}
__global__ void scale(float *x, const float *by, int n) {}
void helper(float *x);

struct Field {
    float *data;
    double *wide;
    void update() { scale<<<1, 32>>>(wide, data, 1); }  // expect: argument-mismatch
};

void run(float *x, const float *fixed, double *wide, std::vector<float> &v, hipStream_t stream)
{
    dim3 grid(2, 2), block{8, 8};
    scale<<<grid, block, 0, stream>>>(x, fixed, v.size());
    scale<<<grid, block>>>(v.data(), nullptr, 1.5);  // expect: wrong-memory
    scale<<<grid, block>>>(x, fixed);  // expect: argument-count
    scale<<<grid, block>>>(wide, fixed, 1);  // expect: argument-mismatch
    scale<<<grid, block>>>(fixed, fixed, 1);  // expect: argument-mismatch
    scale<<<grid, block>>>(x, fixed, x);  // expect: argument-mismatch
    scale<<<grid>>>(x, fixed, 1);  // expect: invalid-launch
    scale<<<x, block>>>(x, fixed, 1);  // expect: invalid-launch
    helper<<<grid, block>>>(x);  // expect: not-a-kernel
    hipLaunchKernelGGL(scale, grid, block, 0, stream, x, fixed, 1);
    hipLaunchKernelGGL(scale, grid, block, 0, stream, x, 1);  // expect: argument-count
    kernels::fill<<<grid, block>>>(wide, 1.0);
    kernels::fill<float, 2><<<grid, block>>>(x, 1, 8);
    kernels::fill<float><<<grid, block>>>(wide, 1);  // expect: argument-mismatch
    hipLaunchKernelGGL(HIP_KERNEL_NAME(kernels::fill<float, 4>), grid, block, 0, 0, x);  // expect: argument-count
    for (auto *wide : {x, x})
        scale<<<grid, block>>>(wide, fixed, 1);
    auto later = [&](float *wide) {
        scale<<<grid, block>>>(wide, fixed, 1);
        scale<<<grid, block>>>(wide);  // expect: argument-count
    };
}
