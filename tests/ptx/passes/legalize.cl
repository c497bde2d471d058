// run: --kernel bytes
// has: cvt.s32.s8
// has: div.s32
// run: --kernel unaligned
// count 4: ld.global.u8
// run: --kernel by_constants
// lacks: div.
// lacks: rem.
// run: --kernel both_results
// count 1: div.s32
// lacks: rem.
typedef struct __attribute__((packed)) { char tag; float value; } Packed;

kernel void bytes(global char4 *x) { x[0] = x[1] / x[2]; }

kernel void unaligned(global float *x, global Packed *p) { *x = p->value; }

kernel void by_constants(global int *x, global ulong *y) {
  *x = *x / 7 + *x % -4;
  *y /= 10;
}

kernel void both_results(global int *x, int n) { *x = *x / n + *x % n; }
