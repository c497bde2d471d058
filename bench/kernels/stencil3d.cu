#define AT(i, j, k) (((k) * ny + (j)) * nx + (i))

__global__ void stencil3d(int nx, int ny, int nz, double c, const double *__restrict__ u, double *__restrict__ v) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int j = blockIdx.y * blockDim.y + threadIdx.y;
  int k = blockIdx.z * blockDim.z + threadIdx.z;
  if (i > 0 && i < nx - 1 && j > 0 && j < ny - 1 && k > 0 && k < nz - 1) {
    v[AT(i, j, k)] = u[AT(i, j, k)] + c * (u[AT(i - 1, j, k)] + u[AT(i + 1, j, k)] + u[AT(i, j - 1, k)]
      + u[AT(i, j + 1, k)] + u[AT(i, j, k - 1)] + u[AT(i, j, k + 1)] - 6 * u[AT(i, j, k)]);
  }
}
