//! OpenCL C, HIP and CUDA C.
