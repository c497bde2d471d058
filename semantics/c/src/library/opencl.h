// The types that an OpenCL host gives its kernels. Its functions are known by their names.
#ifndef __CUF_OPENCL_H
#define __CUF_OPENCL_H

#define __CUF_CL_VECTOR(name, lane, lanes) \
    typedef struct __attribute__((aligned(lanes * sizeof(lane)))) { lane s[lanes]; } name##lanes;
#define __CUF_CL_NUMBER(name, type) \
    typedef type name; \
    __CUF_CL_VECTOR(name, type, 2) \
    __CUF_CL_VECTOR(name, type, 4) \
    __CUF_CL_VECTOR(name, type, 8) \
    __CUF_CL_VECTOR(name, type, 16) \
    typedef name##4 name##3;

__CUF_CL_NUMBER(cl_char, signed char)
__CUF_CL_NUMBER(cl_uchar, unsigned char)
__CUF_CL_NUMBER(cl_short, short)
__CUF_CL_NUMBER(cl_ushort, unsigned short)
__CUF_CL_NUMBER(cl_int, int)
__CUF_CL_NUMBER(cl_uint, unsigned int)
__CUF_CL_NUMBER(cl_long, long)
__CUF_CL_NUMBER(cl_ulong, unsigned long)
__CUF_CL_NUMBER(cl_float, float)
__CUF_CL_NUMBER(cl_double, double)
typedef unsigned short cl_half;
typedef unsigned int cl_bool;

typedef struct _cl_mem *cl_mem;
typedef struct _cl_sampler *cl_sampler;
typedef struct _cl_kernel *cl_kernel;

#endif
