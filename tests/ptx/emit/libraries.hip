// run:
// has: .entry pairs(
// has: .entry brain(
// has: .entry tiles(
// has: .entry reduced(
// has: .entry rotated(
// has: .entry lanes(
#include <hip/hip_runtime.h>
#include <hip/hip_bf16.h>
#include <hip/hip_complex.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#include <hipcub/hipcub.hpp>

namespace cg = cooperative_groups;

extern "C" __global__ void pairs(half2 *a, float *sum) {
    half2 x = __hfma2(a[0], a[1], __float2half2_rn(1.0f)) * a[2];
    x += __shfl_xor(x, 1);
    *sum = __low2float(x) + __half22float2(x).y + __half2float(__hadd(x.x, hexp(x.y)));
}

extern "C" __global__ void brain(__hip_bfloat16 *a, __hip_bfloat162 *b) {
    a[0] = a[1] * a[2] + __float2bfloat16(a[3] * 2.0f);
    b[0] = __hadd2(b[1], b[2]);
}

extern "C" __global__ void tiles(float *a) {
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
    float x = cg::reduce(tile, a[block.thread_rank()], cg::plus<float>());
    cg::sync(block);
    if (tile.thread_rank() == 0) a[tile.meta_group_rank()] = x;
}

extern "C" __global__ void reduced(float *a) {
    using Reduce = hipcub::BlockReduce<float, 128>;
    __shared__ typename Reduce::TempStorage storage;
    float x = Reduce(storage).Sum(a[threadIdx.x]);
    x += Reduce(storage).Reduce(a[threadIdx.x], hipcub::Max());
    if (threadIdx.x == 0) a[0] = x;
}

extern "C" __global__ void rotated(hipFloatComplex *z) { z[0] = hipCmulf(z[1], make_hipFloatComplex(0, 1)); }

typedef float four __attribute__((ext_vector_type(4)));
extern "C" __global__ void lanes(four *v, int i) { v[0][i] = (v[1] * v[2]).w; }
