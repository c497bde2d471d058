// The complex numbers of HIP and CUDA, which are vectors of two.
#ifndef __CUF_C_COMPLEX_H
#define __CUF_C_COMPLEX_H

#define _COMPLEX(lib, name, real, f)                                                                     \
    typedef real##2 lib##name;                                                                            \
    __host__ __device__ lib##name make_##lib##name(real __x, real __y) { return make_##real##2(__x, __y); }                   \
    __host__ __device__ real lib##Creal##f(lib##name __z) { return __z.x; }                                                  \
    __host__ __device__ real lib##Cimag##f(lib##name __z) { return __z.y; }                                                  \
    __host__ __device__ real lib##Csqabs##f(lib##name __z) { return __z.x * __z.x + __z.y * __z.y; }                            \
    __host__ __device__ real lib##Cabs##f(lib##name __z) { return hypot(__z.x, __z.y); }                                      \
    __host__ __device__ lib##name lib##Conj##f(lib##name __z) { return make_##real##2(__z.x, -__z.y); }                       \
    __host__ __device__ lib##name lib##Cadd##f(lib##name __a, lib##name __b) { return make_##real##2(__a.x + __b.x, __a.y + __b.y); } \
    __host__ __device__ lib##name lib##Csub##f(lib##name __a, lib##name __b) { return make_##real##2(__a.x - __b.x, __a.y - __b.y); } \
    __host__ __device__ lib##name lib##Cmul##f(lib##name __a, lib##name __b) {                                               \
        return make_##real##2(__a.x * __b.x - __a.y * __b.y, __a.x * __b.y + __a.y * __b.x);                      \
    }                                                                                                     \
    __host__ __device__ lib##name lib##Cfma##f(lib##name __a, lib##name __b, lib##name __c) {                                 \
        return lib##Cadd##f(lib##Cmul##f(__a, __b), __c);                                                    \
    }                                                                                                     \
    __host__ __device__ lib##name lib##Cdiv##f(lib##name __a, lib##name __b) {                                               \
        real __scale = fabs(__b.x) + fabs(__b.y), __x = __b.x / __scale, __y = __b.y / __scale;                    \
        real __size = __x * __b.x + __y * __b.y;                                                               \
        return make_##real##2((__a.x * __x + __a.y * __y) / __size, (__a.y * __x - __a.x * __y) / __size);          \
    }
#define _BOTH(lib)                                                                                        \
    _COMPLEX(lib, FloatComplex, float, f) _COMPLEX(lib, DoubleComplex, double, )                          \
    typedef float2 lib##Complex;                                                                          \
    __host__ __device__ float2 make_##lib##Complex(float __x, float __y) { return make_float2(__x, __y); }                     \
    __host__ __device__ double2 lib##ComplexFloatToDouble(float2 __z) { return make_double2(__z.x, __z.y); }                  \
    __host__ __device__ float2 lib##ComplexDoubleToFloat(double2 __z) { return make_float2(__z.x, __z.y); }

#ifdef __HIPCC__
_BOTH(hip)
#else
_BOTH(cu)
#endif
#undef _COMPLEX
#undef _BOTH

#endif
