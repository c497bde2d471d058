__global__ void nbody(int n, const float *__restrict__ p, float *__restrict__ a) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float total[3] = {0, 0, 0}, d[3];
  for (int j = 0; j < n; j++) {
    for (int k = 0; k < 3; k++) d[k] = p[4 * j + k] - p[4 * i + k];
    float r = sqrtf(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 1e-6f);
    for (int k = 0; k < 3; k++) total[k] += d[k] * (p[4 * j + 3] / (r * r * r));
  }
  for (int k = 0; k < 3; k++) a[3 * i + k] = total[k];
}
