// run: --emit ir --after number --kernel repeated
// count 1: mul
// run: --emit ir --after number --kernel constants_cancel
// count 1: add
// lacks: sub
// run: --emit ir --after number --kernel narrow_id
// lacks: i64
// run: --emit ir --after number --kernel division
// count 1: = div
// count 1: ushr
kernel void repeated(global int *x, int a, int b) { *x = (a * b) / (b * a + 1); }

kernel void constants_cancel(global int *x, int a, int b) { *x = (a + 1) + (b - 3) + 2; }

kernel void narrow_id(global int *x) { *x = get_global_id(0); }

// Only the thread's id is known not to be negative.
kernel void division(global int *x, int a) { *x = a / 4 + (int)get_local_id(0) / 4; }
