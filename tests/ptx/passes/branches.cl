// run: --emit ir --after branches --kernel cheap_arms
// lacks: branch
// has: select
// run: --emit ir --after branches --kernel two_tests
// count 1: branch
// run: --emit ir --after branches --kernel guarded_load
// count 2: branch
kernel void cheap_arms(global float *x, float a) { *x = a > 0 ? a * 2 : a + 1; }

kernel void two_tests(global float *x, int i, int n) {
  if (i >= 0 && i < n) x[i] = 1;
}

kernel void guarded_load(global float *x, int i, int n) {
  if (i < n && x[i] > 0) x[i] = 1;
}
