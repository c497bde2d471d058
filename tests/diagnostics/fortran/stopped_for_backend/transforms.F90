module transforms
#if defined(USE_FFTW)
  use fftw_transforms
#elif defined(USE_MKL)
  use mkl_transforms
#else
#error choose a backend
#endif
end module
