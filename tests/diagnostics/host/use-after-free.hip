#include <hip/hip_runtime.h>

#define CHECK(call) if ((call) != hipSuccess) report(call)

__global__ void clear(float *a) { a[threadIdx.x] = 0; }

void late(float *h, float *d, float *e, float *f)
{
    hipFree(d);
    hipMemcpy(h, d, 256, hipMemcpyDeviceToHost);  // expect: use-after-free
    hipFree(e);
    clear<<<1, 64>>>(e);  // expect: use-after-free
    hipFree(f);
    hipFree(f);  // expect: use-after-free
}

void fine(float *d, float **all, bool is_done)
{
    hipFree(d);
    hipMalloc(&d, 256);
    if (is_done) hipFree(d);
    if (!is_done) clear<<<1, 64>>>(d);
    for (int i = 0; i < 4; i++) hipFree(all[i]);
    CHECK(hipFree(d));
    d = nullptr;
    hipFree(d);
}

void rows(float ***table, float *d)
{
    hipFree((*table)[0]);
    hipFree(*table);
    try {
        hipFree(d);
    } catch (...) {
        hipFree(d);
    }
}

void renewed(float *d)
{
    auto renew = [&] { hipMalloc(&d, 256); };
    hipFree(d);
    renew();
    clear<<<1, 64>>>(d);
}
