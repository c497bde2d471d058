#include <hip/hip_runtime.h>

void create(hipArray_t *array) {
  HIP_ARRAY3D_DESCRIPTOR *shape;
  shape = (HIP_ARRAY3D_DESCRIPTOR *)malloc(64);
  hipArray3DCreate(array, shape);
  HIP_ARRAY3D_DESCRIPTOR plain;
  hipArray3DCreate(array, plain); // expect: argument-mismatch
}
