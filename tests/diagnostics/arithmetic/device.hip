__global__ void divide(float *a, double *d, int n) {
  int i = threadIdx.x;
  a[i] = 1 / 60 * a[i];  // expect: integer-division
  a[i] = a[i] * 1 / 60 + n / 2 + 0.15f;
  d[i] = 0.15f * d[i];  // expect: lost-digits
}

__global__ void exact(float *a, double *d) {
  d[threadIdx.x] = 0.25f * d[threadIdx.x] + 1e-10f + 0.15;
  a[threadIdx.x] = 0.5 * a[threadIdx.x] * 0.15f;
}

__global__ void rows(char *table, int width) {
  const size_t first = (size_t)blockIdx.x * width;
  table[first + threadIdx.x] = 0;
}

__global__ void short_rows(char *table, int width) {
  const long long first = (int)blockIdx.x * width;
  table[first + threadIdx.x] = 0;
}

void start(char *table) {
  rows<<<300000, 256>>>(table, 9000);
  short_rows<<<3000, 256>>>(table, 9000);
}
