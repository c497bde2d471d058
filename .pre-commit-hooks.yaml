- id: cuf-check
  name: cuf-check
  description: Check CUDA Fortran, OpenCL C, HIP and CUDA C
  entry: cuf-check
  language: rust
  files: '(?i)\.(cuf|f90|f95|f03|f08|f|for|f77|ftn|cl|ocl|opencl|clh|hip|cu|cuh)$'
  # One run reads the workspace once, and has its own threads.
  require_serial: true
