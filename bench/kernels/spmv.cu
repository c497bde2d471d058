__global__ void spmv(int n, const int *__restrict__ starts, const int *__restrict__ columns,
                     const double *__restrict__ values, const double *__restrict__ x, double *__restrict__ y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double total = 0;
  for (int k = starts[i]; k < starts[i + 1]; k++) total += values[k] * x[columns[k]];
  y[i] = total;
}
