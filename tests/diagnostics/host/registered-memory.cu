__global__ void twice(float *a) { a[threadIdx.x] *= 2; }

void run()
{
    float *h = new float[64]();
    cudaHostRegister(h, 64 * sizeof(float), cudaHostRegisterMapped);
    twice<<<1, 64>>>(h);
}
