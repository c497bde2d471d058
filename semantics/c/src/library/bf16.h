// The upper half of a `float`, and pairs of them.
#ifndef __CUF_BF16_H
#define __CUF_BF16_H
#include <cuda_fp16.h>

#ifdef __HIPCC__
#define _ONE __hip_bfloat16
#define _TWO __hip_bfloat162
#else
#define _ONE __nv_bfloat16
#define _TWO __nv_bfloat162
#endif

struct _ONE {
    unsigned short __bits;
    _ONE() = default;
    __host__ __device__ _ONE(float __x) {
        unsigned __word = *(unsigned *)&__x;
        __bits = __x != __x ? 0x7fff : (__word + 0x7fff + (__word >> 16 & 1)) >> 16;
    }
    __host__ __device__ operator float() const {
        unsigned __word = (unsigned)__bits << 16;
        return *(float *)&__word;
    }
};

__host__ __device__ float __bfloat162float(_ONE __a) { return __a; }
__host__ __device__ _ONE __float2bfloat16(float __a) { return __a; }
__host__ __device__ _ONE __float2bfloat16_rn(float __a) { return __a; }
__host__ __device__ _ONE __habs(_ONE __a) { return fabsf(__a); }
__host__ __device__ _ONE __hmax(_ONE __a, _ONE __b) { return fmaxf(__a, __b); }
__host__ __device__ _ONE __hmin(_ONE __a, _ONE __b) { return fminf(__a, __b); }
__device__ _ONE __hfma(_ONE __a, _ONE __b, _ONE __c) { return __cuf_odd_fma(__a, __b, __c); }
__device__ _ONE __ldg(const _ONE *__at) { return *__at; }
__host__ __device__ _ONE operator-(const _ONE &__a) { return -(float)__a; }

#define _OPERATOR(op)                                                                     \
    __host__ __device__ _ONE operator op(const _ONE &__a, const _ONE &__b) { return (float)__a op (float)__b; } \
    __host__ __device__ _ONE &operator op##=(_ONE &__a, const _ONE &__b) { return __a = __a op __b; }
_OPERATOR(+) _OPERATOR(-) _OPERATOR(*) _OPERATOR(/)

#define _SHUFFLE(name)                                                            \
    __device__ _ONE name(_ONE __a, int __lane, int __width = warpSize) {          \
        __a.__bits = name((int)__a.__bits, __lane, __width);                      \
        return __a;                                                               \
    }
_SHUFFLE(__shfl) _SHUFFLE(__shfl_up) _SHUFFLE(__shfl_down) _SHUFFLE(__shfl_xor)

_CUF_PAIR(bfloat16, _ONE, _TWO)

#ifndef __HIPCC__
typedef _ONE nv_bfloat16;
typedef _TWO nv_bfloat162;
#endif
#undef _OPERATOR
#undef _SHUFFLE
#undef _ONE
#undef _TWO

#endif
