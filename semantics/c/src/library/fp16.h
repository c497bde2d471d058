// Arithmetic on `half`, and pairs of them. Each operation rounds once.
#ifndef __CUF_FP16_H
#define __CUF_FP16_H

// `word` names the type in the conversions, and `one` and `two` are the type and its pair.
#define _CUF_PAIR(word, one, two)                                                                      \
    struct __attribute__((aligned(4))) two {                                                            \
        one x, y;                                                                                       \
        two() = default;                                                                                \
        __host__ __device__ two(const one &__a, const one &__b) : x(__a), y(__b) {}                                          \
    };                                                                                                  \
    _CUF_ARITHMETIC(one, two, add, +) _CUF_ARITHMETIC(one, two, sub, -)                                 \
    _CUF_ARITHMETIC(one, two, mul, *) _CUF_ARITHMETIC(one, two, div, /)                                 \
    _CUF_COMPARISON(one, two, eq, ==) _CUF_COMPARISON(one, two, lt, <) _CUF_COMPARISON(one, two, le, <=) \
    _CUF_COMPARISON(one, two, gt, >) _CUF_COMPARISON(one, two, ge, >=)                                  \
    __host__ __device__ bool __hne(one __a, one __b) { return __hlt(__a, __b) || __hgt(__a, __b); }                               \
    __host__ __device__ bool __hisnan(one __a) { return isnan((float)__a); }                                                \
    __host__ __device__ one __hneg(one __a) { return -(float)__a; }                                                         \
    __host__ __device__ two __hneg2(two __a) { return two(__hneg(__a.x), __hneg(__a.y)); }                                     \
    __host__ __device__ two operator-(const two &__a) { return __hneg2(__a); }                                              \
    __host__ __device__ two __h2div(two __a, two __b) { return __a / __b; }                                                   \
    __host__ __device__ two __habs2(two __a) { return two(__habs(__a.x), __habs(__a.y)); }                                     \
    __host__ __device__ two __hmax2(two __a, two __b) { return two(__hmax(__a.x, __b.x), __hmax(__a.y, __b.y)); }                 \
    __host__ __device__ two __hmin2(two __a, two __b) { return two(__hmin(__a.x, __b.x), __hmin(__a.y, __b.y)); }                 \
    __device__ two __hfma2(two __a, two __b, two __c) { return two(__hfma(__a.x, __b.x, __c.x), __hfma(__a.y, __b.y, __c.y)); } \
    __host__ __device__ float __low2float(two __a) { return __a.x; }                                                        \
    __host__ __device__ float __high2float(two __a) { return __a.y; }                                                       \
    __host__ __device__ one __low2##word(two __a) { return __a.x; }                                                         \
    __host__ __device__ one __high2##word(two __a) { return __a.y; }                                                        \
    __host__ __device__ two __low2##word##2(two __a) { return two(__a.x, __a.x); }                                           \
    __host__ __device__ two __high2##word##2(two __a) { return two(__a.y, __a.y); }                                          \
    __host__ __device__ two __lowhigh2highlow(two __a) { return two(__a.y, __a.x); }                                         \
    __host__ __device__ two __lows2##word##2(two __a, two __b) { return two(__a.x, __b.x); }                                  \
    __host__ __device__ two __highs2##word##2(two __a, two __b) { return two(__a.y, __b.y); }                                 \
    __host__ __device__ two __halves2##word##2(one __a, one __b) { return two(__a, __b); }                                    \
    __host__ __device__ two make_##word##2(one __a, one __b) { return two(__a, __b); }                                       \
    __host__ __device__ two __##word##2##word##2(one __a) { return two(__a, __a); }                                          \
    __host__ __device__ two __floats2##word##2_rn(float __a, float __b) { return two((one)__a, (one)__b); }                   \
    __host__ __device__ two __float2##word##2_rn(float __a) { return two((one)__a, (one)__a); }                              \
    __host__ __device__ two __float22##word##2_rn(float2 __a) { return two((one)__a.x, (one)__a.y); }                        \
    __host__ __device__ float2 __##word##22float2(two __a) { return make_float2(__a.x, __a.y); }                             \
    __host__ __device__ unsigned short __##word##_as_ushort(one __a) { return *(unsigned short *)&__a; }                    \
    __host__ __device__ short __##word##_as_short(one __a) { return *(short *)&__a; }                                       \
    __host__ __device__ one __ushort_as_##word(unsigned short __a) { return *(one *)&__a; }                                 \
    __host__ __device__ one __short_as_##word(short __a) { return *(one *)&__a; }                                           \
    __device__ two __ldg(const two *__at) { return *__at; }                                                        \
    __device__ two atomicAdd(two *__at, two __a) {                                                      \
        for (unsigned __old = atomicOr((unsigned *)__at, 0u);;) {                                       \
            two __sum = *(two *)&__old + __a;                                                           \
            unsigned __seen = atomicCAS((unsigned *)__at, __old, *(unsigned *)&__sum);                  \
            if (__seen == __old) return *(two *)&__old;                                                 \
            __old = __seen;                                                                             \
        }                                                                                               \
    }                                                                                                   \
    __device__ two unsafeAtomicAdd(two *__at, two __a) { return atomicAdd(__at, __a); }                 \
    __host__ __device__ int __##word##2int_rn(one __a) { return rintf((float)__a); }                    \
    _CUF_SHUFFLE(two, __shfl) _CUF_SHUFFLE(two, __shfl_up) _CUF_SHUFFLE(two, __shfl_down) _CUF_SHUFFLE(two, __shfl_xor)

// A `float` has more than twice the digits, so rounding through it changes nothing.
#define _CUF_ARITHMETIC(one, two, name, op)                                                             \
    __host__ __device__ one __h##name(one __a, one __b) { return (float)__a op (float)__b; }                                  \
    __host__ __device__ two __h##name##2(two __a, two __b) { return two(__h##name(__a.x, __b.x), __h##name(__a.y, __b.y)); }      \
    __host__ __device__ two operator op(const two &__a, const two &__b) { return __h##name##2(__a, __b); }                    \
    __host__ __device__ two &operator op##=(two &__a, const two &__b) { return __a = __h##name##2(__a, __b); }

#define _CUF_COMPARISON(one, two, name, op)                                                             \
    __host__ __device__ bool __h##name(one __a, one __b) { return (float)__a op (float)__b; }                                 \
    __host__ __device__ bool __hb##name##2(two __a, two __b) { return __h##name(__a.x, __b.x) && __h##name(__a.y, __b.y); }       \
    __host__ __device__ two __h##name##2(two __a, two __b) { return two((one)(float)__h##name(__a.x, __b.x), (one)(float)__h##name(__a.y, __b.y)); }

#define _CUF_SHUFFLE(two, name)                                                                         \
    __device__ two name(two __a, int __lane, int __width = warpSize) {                                             \
        int __bits = name(*(int *)&__a, __lane, __width);                                                   \
        return *(two *)&__bits;                                                                          \
    }                                                                                                   \
    __device__ two name##_sync(unsigned __mask, two __a, int __lane, int __width = warpSize) {                      \
        int __bits = name##_sync(__mask, *(int *)&__a, __lane, __width);                                     \
        return *(two *)&__bits;                                                                          \
    }

__host__ __device__ __half __habs(__half __a) { return fabsf(__a); }
__host__ __device__ __half __hmax(__half __a, __half __b) { return fmaxf(__a, __b); }
__host__ __device__ __half __hmin(__half __a, __half __b) { return fminf(__a, __b); }
__host__ __device__ __half __int2half_rn(int __a) { return __a; }
__host__ __device__ int __half2int_rz(__half __a) { return __a; }

// Rounded to an odd `float` where it is inexact, so that a second rounding gives the nearest.
__device__ float __cuf_odd_fma(float __a, float __b, float __c) {
    float __low = __fmaf_rd(__a, __b, __c), __high = __fmaf_ru(__a, __b, __c);
    return __low == __high || __float_as_int(__high) & 1 ? __high : __low;
}
__device__ __half __hfma(__half __a, __half __b, __half __c) { return __cuf_odd_fma(__a, __b, __c); }

_CUF_PAIR(half, __half, __half2)
typedef __half2 half2;

#define _MATHS(name, value)                                               \
    __device__ __half h##name(__half __half_x) { float __x = __half_x; return value; } \
    __device__ __half2 h2##name(__half2 __a) { return __half2(h##name(__a.x), h##name(__a.y)); }
_MATHS(sqrt, sqrtf(__x)) _MATHS(rsqrt, rsqrtf(__x)) _MATHS(rcp, 1 / __x) _MATHS(exp, expf(__x))
_MATHS(exp2, exp2f(__x)) _MATHS(log, logf(__x)) _MATHS(log2, log2f(__x)) _MATHS(sin, sinf(__x))
_MATHS(cos, cosf(__x)) _MATHS(floor, floorf(__x)) _MATHS(ceil, ceilf(__x)) _MATHS(rint, rintf(__x))
#undef _MATHS

#endif
