__global__ void fits_amd(float *out) {
  __shared__ float tile[128][128];
  out[threadIdx.x] = tile[0][threadIdx.x];
}

__global__ void fits_nothing(float *out) {
  __shared__ float tile[129][128]; // expect: error
  out[threadIdx.x] = tile[0][threadIdx.x];
}
