__global__ void warp_dot(int n, const double *__restrict__ x, const double *__restrict__ y, double *total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double s = 0;
  if (i < n) s = x[i] * y[i];
  for (int k = 4; k >= 0; k--) s += __shfl_down_sync(0xffffffff, s, 1 << k);
  if (threadIdx.x % 32 == 0) atomicAdd(total, s);
}
