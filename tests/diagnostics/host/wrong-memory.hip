#include <hip/hip_runtime.h>
#include <stdlib.h>
#include <vector>

__global__ void twice(float *a, int n) { if (threadIdx.x < n) a[threadIdx.x] *= 2; }

static float *table;
static void make_table(int n) { table = new float[n](); }
static void apply(float *values, int n) { twice<<<1, 64>>>(values, n); }  // expect: wrong-memory

void sources(int n)
{
    float *plain = (float *)calloc(n, sizeof(float)), fixed[64] = {0};
    std::vector<float> list(n);
    make_table(n);
    twice<<<1, 64>>>(plain + 1, n);  // expect: wrong-memory
    twice<<<1, 64>>>(fixed, n);  // expect: wrong-memory
    twice<<<1, 64>>>(list.data(), n);  // expect: wrong-memory
    hipLaunchKernelGGL(twice, 1, 64, 0, 0, &list[0], n);  // expect: wrong-memory
    twice<<<1, 64>>>(table, n);  // expect: wrong-memory
    apply(plain, n);
    hipFree(plain);  // expect: wrong-memory
}

void other_side(int n)
{
    float *d;
    hipMalloc(&d, n * sizeof(float));
    d[0] = 1;  // expect: wrong-memory
    free(d);  // expect: wrong-memory
}

struct Grid { float *cells; };
void replace(float *&pointer);

void fine(int n, bool on_device, float *given)
{
    float *p = (float *)calloc(n, sizeof(float)), *pinned, *either, *changed = new float[n]();
    std::vector<float, Pinned<float>> list(n);
    free(p);
    hipMalloc(&p, n * sizeof(float));
    hipMemset(p, 0, n * sizeof(float));
    hipHostMalloc(&pinned, n * sizeof(float));
    pinned[0] = 1;
    either = on_device ? p : changed;
    replace(changed);
    Grid host, device;
    device.cells = p;
    host.cells = new float[n];
    twice<<<1, 64>>>(p, n);
    twice<<<1, 64>>>(pinned, n);
    twice<<<1, 64>>>(either, n);
    twice<<<1, 64>>>(changed, n);
    twice<<<1, 64>>>(given, n);
    twice<<<1, 64>>>(list.data(), n);
    twice<<<1, 64>>>(device.cells, n);
}

template <typename T> void on_device(T **pointer, int n) { hipMalloc(pointer, n * sizeof(T)); }

void through_a_wrapper(float *given, int n)
{
    float *d;
    on_device(&d, n);
    hipMemcpy(d, given, n * sizeof(float), hipMemcpyHostToDevice);
    twice<<<1, 64>>>(given, n);  // expect: wrong-memory
    twice<<<1, 64>>>(d, n);
}

class Field {
    float *cells;

public:
    Field(int n);
    ~Field();
};

Field::Field(int n) { cells = new float[n](); }
Field::~Field() { hipFree(cells); }  // expect: wrong-memory
