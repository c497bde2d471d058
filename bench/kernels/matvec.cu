__global__ void matvec(int m, int n, const double *__restrict__ a, const double *__restrict__ x, double *__restrict__ y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= m) return;
  double total = 0;
  for (int j = 0; j < n; j++) total += a[j * m + i] * x[j];
  y[i] = total;
}
