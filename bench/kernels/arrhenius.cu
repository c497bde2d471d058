__global__ void arrhenius(int n, double beta, double energy, const double *__restrict__ t, double *__restrict__ rate) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) rate[i] = exp(beta * log(t[i]) - energy / t[i]);
}
