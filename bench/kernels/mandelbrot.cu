__global__ void mandelbrot(int nx, int ny, int limit, int *__restrict__ counts) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int j = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= nx || j >= ny) return;
  float2 c = make_float2(0.003f * i - 2, 0.002f * j - 1), z = make_float2(0, 0);
  int k = 0;
  while (k < limit && z.x * z.x + z.y * z.y < 4) {
    z = make_float2(z.x * z.x - z.y * z.y + c.x, z.x * z.y + z.y * z.x + c.y);
    k++;
  }
  counts[j * nx + i] = k;
}
