#include <hip/hip_runtime.h>
#include <cstdio>
#include <iostream>

#define CHECK(call) do { if ((call) != hipSuccess) return 1; } while (0)

__managed__ int calls;

__global__ void fill(float *a) { a[threadIdx.x] = 1; }
__global__ void count_call() { calls++; }

int managed_data(int n)
{
    float *a;
    CHECK(hipMallocManaged((void **)&a, n * sizeof(float)));
    a[0] = 0;
    fill<<<1, 64>>>(a);
    fill<<<1, 64>>>(&a[64]);
    CHECK(hipGetLastError());
    printf("%f\n", a[0]);  // expect: unsynchronized-managed-access
    fill<<<1, 64>>>(a);
    CHECK(hipDeviceSynchronize());
    printf("%f\n", a[0]);
    hipLaunchKernelGGL(fill, 1, 64, 0, 0, a);
    std::cout << a[0] << std::endl;  // expect: unsynchronized-managed-access
    count_call<<<1, 1>>>();
    return calls;  // expect: unsynchronized-managed-access
}

void transfers(float *device, float *host, int n)
{
    for (int i = 0; i < n; i++)
        hipMemcpy(device + i, &host[i], sizeof(float), hipMemcpyHostToDevice);  // expect: transfer-in-loop
    for (int row = 0; row < n; row++)
        hipMemcpy(device + row * n, host + row * n, n * sizeof(float), hipMemcpyHostToDevice);
    for (int step = 0; step < n; step++) {
        fill<<<1, 64>>>(device);
        hipMemcpy(&host[step], device, sizeof(float), hipMemcpyDeviceToHost);
    }
}
