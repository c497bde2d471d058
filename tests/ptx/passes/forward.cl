// run: --emit ir --after forward --kernel neighbours
// count 1: load
// run: --emit ir --after forward --kernel may_alias
// count 2: load
// run: --emit ir --after forward --kernel across_barrier
// count 2: load
// run: --emit ir --after forward --kernel changing
// count 2: load
kernel void neighbours(global float *x, int i) {
  x[i + 1] = x[i];
  x[i + 2] = x[i] + x[i + 1];
}

kernel void may_alias(global float *x, int i, int j) {
  x[j] = x[i] * 2;
  x[0] = x[i];
}

kernel void across_barrier(global float *x, local float *s) {
  float before = s[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  *x = before + s[0];
}

kernel void changing(global float *x, volatile global float *v) { *x = *v + *v; }
