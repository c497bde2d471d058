// run: --kernel aligned
// has: ld.global.v4.f32
// has: st.global.v4.f32
// run: --kernel unaligned
// lacks: .v4
// run: --kernel stencil
// count 1: mul.wide
// has: +-4]
// has: +4]
kernel void aligned(global float4 *x) { x[get_global_id(0)] *= 2; }

kernel void unaligned(global float *x) { vstore4(vload4(1, x), 0, x); }

kernel void stencil(global float *x, int i) { x[i] = x[i - 1] + x[i + 1]; }
