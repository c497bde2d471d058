#include <cuda_runtime.h>

extern "C" void scale(float *x, float by, int n, cudaStream_t stream) {}

extern "C" {
int allocate(void **memory, size_t bytes) { return 0; }
void copy(double *to, const double *from, const int *n) {}
void fill(double *x, double value) {}
void finish(void) {}
}
