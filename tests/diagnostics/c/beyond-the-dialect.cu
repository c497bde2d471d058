// C++ that we do not follow gives no diagnostic.
#include <cooperative_groups.h>
#include <cub/cub.cuh>
#include <tuple>

template <class T> struct Shared {
    __device__ operator T *() { extern __shared__ int bytes[]; return (T *)bytes; }
};
template <> struct Shared<double> {
    __device__ operator double *() { extern __shared__ double wide[]; return wide; }
};
struct Base { virtual __device__ float at(int) const = 0; };
struct Ramp : Base {
    float slope;
    __device__ explicit Ramp(float s) : slope(s) {}
    __device__ float at(int i) const override { return slope * i; }
};
enum class Side : char { left, right };
template <class T> __device__ T zero() { return T(0); }
template <> __device__ float2 zero<float2>() { return make_float2(0, 0); }
template <class... Ts> __device__ float sum(Ts... xs) { return (xs + ...); }
inline __device__ float3 operator+(float3 a, const float3 &b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }

template <class T, int N> __global__ void mix(T *out, Side side)
{
    namespace cg = cooperative_groups;
    cg::thread_block block = cg::this_thread_block();
    using Reduce = cub::BlockReduce<T, N>;
    __shared__ typename Reduce::TempStorage storage;
    T *scratch = Shared<T>();
    Ramp ramp(2.0f);
    const Base *base = &ramp;
    auto scaled = [=](int i) -> float { return base->at(i) * N; };
    auto [low, high] = std::make_tuple(1, 2);
    float3 p = make_float3(low, high, zero<float2>().x) + float3{};
    float values[] = {p.x, sum(p.y, p.z)};
    for (float value : values)
        scratch[block.thread_rank()] += scaled(value);
    if (int first = low; side == Side::left)
        asm volatile("mov.u32 %0, %%laneid;" : "=r"(first));
    if constexpr (N > 32)
        out[blockIdx.x] = Reduce(storage).Sum(scratch[0]);
}

template __global__ void mix<float, 64>(float *, Side);
