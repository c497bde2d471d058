module grid
#ifdef USE_FFTW
  integer :: plan
#endif
#ifndef WIDTH
#error give a width ! expect: error
#endif
end module
