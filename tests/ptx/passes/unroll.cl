// run: --emit ir --after unroll --kernel constant_count
// lacks: phi
// lacks: $
// count 6: load
// run: --emit ir --after unroll --kernel forbidden
// count 1: load
// run: --kernel forbidden
// has: .pragma "nounroll"
// run: --emit ir --after unroll --kernel early_exit
// count 4: load
kernel void constant_count(global float *x) {
  float t[2][3];
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 3; j++) t[i][j] = x[3 * i + j];
  x[0] = t[0][0] * t[1][2];
}

kernel void forbidden(global float *x) {
#pragma unroll 1
  for (int i = 0; i < 4; i++) x[i] *= 2;
}

kernel void early_exit(global int *x) {
  int i;
  for (i = 8; i > 0; i >>= 1)
    if (x[i] == 0) break;
  x[0] = i;
}
