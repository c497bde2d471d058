typedef size_t count_t;
typedef struct { int n; global float *data; } view;
typedef struct { int n; float bounds[4]; } box;

kernel void fine(global float *x, local float *tile, constant box *b, box copy, ulong n) {}
kernel int returns(void) { return 0; }  // expect: invalid-kernel
kernel void flag(bool on) {}  // expect: invalid-kernel
kernel void sized(count_t n) {}  // expect: invalid-kernel
kernel void nested(global float *global *rows) {}  // expect: invalid-kernel
kernel void viewed(view v) {}  // expect: invalid-kernel

__attribute__((reqd_work_group_size(8, 8, 1))) kernel void shaped(void) {}
__attribute__((reqd_work_group_size(64))) kernel void flat(void) {}  // expect: invalid-attribute
__attribute__((vec_type_hint(float4))) void hinted(void) {}  // expect: invalid-attribute

int is_odd(int n);
int is_even(int n) { return n == 0 || is_odd(n - 1); }
int is_odd(int n) { return n != 0 && is_even(n - 1); }  // expect: recursion

void halves(global half *h)
{
    vstore_half(vload_half(1, h), 0, h);
    half one;  // expect: missing-extension
    float x = h[0];  // expect: missing-extension
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    half two = h[0] + 1.0h;
}
