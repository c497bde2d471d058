__global__ void matmul_tiled(int n, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c) {
  __shared__ float as[16][16], bs[16][16];
  int tx = threadIdx.x, ty = threadIdx.y;
  int i = blockIdx.x * 16 + tx, j = blockIdx.y * 16 + ty;
  float total = 0;
  for (int t = 0; t < n; t += 16) {
    as[ty][tx] = a[(t + ty) * n + i];
    bs[ty][tx] = b[j * n + t + tx];
    __syncthreads();
    for (int k = 0; k < 16; k++) total += as[k][tx] * bs[ty][k];
    __syncthreads();
  }
  c[j * n + i] = total;
}
