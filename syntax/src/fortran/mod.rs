//! Fortran and CUDA Fortran.
