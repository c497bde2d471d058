// run: --emit ir --after stride --kernel column
// count 1: i64 = phi
// An unsigned index may wrap, so its address is not linear.
// run: --emit ir --after stride --kernel wrapping
// lacks: i64 = phi
kernel void column(global float *x, int n) {
  for (int j = 0; j < n; j++) x[j * n + 3] = 0;
}

kernel void wrapping(global float *x, uint n) {
  for (uint j = 0; j < n; j++) x[j * n + 3] = 0;
}
