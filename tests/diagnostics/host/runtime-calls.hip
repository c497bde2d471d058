#include <hip/hip_runtime.h>

__global__ void idle() {}

void prototypes(float *h, int n, hipStream_t stream)
{
    float *d;
    const size_t bytes = n * sizeof(float);
    hipMalloc(&d, bytes);
    hipMemset(d, 0, bytes);
    hipMemcpy(h, d, bytes);  // expect: argument-count
    hipMemcpyAsync(h, d, bytes, hipMemcpyDeviceToHost);
    hipMemcpyAsync(h, d, bytes, hipMemcpyDeviceToHost, stream);
    hipMemcpy(h, d, COUNT_AND_KIND);
    hipMemcpy(h, d, hipMemcpyDeviceToHost, bytes);  // expect: argument-mismatch
    hipMemset(n, 0, bytes);  // expect: argument-mismatch
    hipMemset(d, h, bytes);  // expect: argument-mismatch
    hipMalloc((void **)d, bytes);  // expect: argument-mismatch
    hipDeviceSynchronize(stream);  // expect: argument-count
    hipFree(0);
    hipStreamCreate(stream);  // expect: argument-mismatch
    hipStreamCreate(&stream);
    char config[16];
    hipModuleLaunchKernel(0, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, (void **)config);
    hip_Memcpy2D plan{};
    idle<<<1, 64, stream>>>();  // expect: invalid-launch
    idle<<<1, 64, 0, stream>>>();
}

void names(float *host, int count)
{
    float *device;
    hipMalloc(&device, count * sizeof(float));
    hipMemcpy(devcie, host, count * sizeof(float), hipMemcpyHostToDevice);  // expect: undeclared-name
    hipMemcpy(device, host, count * sizeof(float), hipMemcpyHostToDevise);  // expect: undeclared-name
    hipMemCpy(device, host, count * sizeof(float), hipMemcpyHostToDevice);  // expect: undeclared-name
    hipDeviceSynchronise();  // expect: undeclared-name
    hipSomethingFromALaterRelease(device);
    using namespace std;
    cout << count;
#ifdef PADDED
    int counts = count + 8;
#endif
    hipMemset(device, 0, counts * sizeof(float));
}
