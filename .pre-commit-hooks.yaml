- id: cuf-check
  name: cuf-check
  description: Check CUDA Fortran, OpenCL C, HIP and CUDA C
  entry: cuf-check
  # pre-commit's `rust` ignores Cargo.lock. maturin builds with --locked, as pyproject.toml says.
  language: python
  files: '(?i)\.(cuf|f90|f95|f03|f08|f|for|f77|ftn|cl|ocl|opencl|clh|hip|cu|cuh)$'
  # One run reads the workspace once, and has its own threads.
  require_serial: true
- id: cuf-fmt
  name: cuf-fmt
  description: Format free-form Fortran
  entry: cuf-fmt
  language: python
  files: '(?i)\.(cuf|f90|f95|f03|f08)$'
  require_serial: true
