#include <hip/hip_runtime.h>
#include <stdio.h>

__global__ void twice(const float *from, float *to) { to[threadIdx.x] = 2 * from[threadIdx.x]; }
__global__ void shift(const float *from, float *to) { to[threadIdx.x] = from[threadIdx.x + 1]; }

void wrong(float *h)
{
    float *a, *b;
    hipMalloc(&a, 512);
    hipMalloc(&b, 512);
    hipMemcpy(b, h, 512, hipMemcpyHostToDevice);
    twice<<<1, 64>>>(a, b);  // expect: unfilled-device-data
    printf("%f\n", h[0]);  // expect: stale-host-copy
    shift<<<1, 64>>>(b, b);  // expect: aliased-launch
}

void right(float *h)
{
    float *a;
    hipMalloc(&a, 512);
    hipMemset(a, 0, 512);
    twice<<<1, 64>>>(a, a);
    hipMemcpy(h, a, 512, hipMemcpyDeviceToHost);
    printf("%f\n", h[0]);
}

void queued(const float *a, hipStream_t stream)
{
    float *h;
    hipHostMalloc(&h, 512);
    hipMemcpyAsync(h, a, 512, hipMemcpyDeviceToHost, stream);
    printf("%f\n", h[0]);  // expect: unfinished-copy
}
