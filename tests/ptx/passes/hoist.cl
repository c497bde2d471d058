// The load of `*scale` leaves the loop only if no store can change it, and stays behind the guard.
// run: --emit ir --after rotate --kernel apart
// count 2: compare
// run: --emit ir --after hoist --kernel apart
// has: b1: v1: f32 = load.global.invariant %scale jump b2
// run: --emit ir --after hoist --kernel may_alias
// has: b1: jump b2
// lacks: invariant
kernel void apart(global float *restrict x, global float *restrict scale, int n) {
  for (int i = 0; i < n; i++) x[i] = *scale;
}

kernel void may_alias(global float *x, global float *scale, int n) {
  for (int i = 0; i < n; i++) x[i] = *scale;
}
