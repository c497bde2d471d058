// The format that the code after it computes in; single.h explains the names.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef long bits;
#define NAME(name) name##_f64
#define as_real as_double
#define as_bits as_long
#define FRACTION_BITS 52
#define BIAS 1023
#define EPSILON 0x1p-52
#define ROOT_EPSILON 0x1p-27
#define SMALLEST_NORMAL 0x1p-1022
#define EXP_LIMIT 760
#define ANGLE_LIMIT 0x1p30
