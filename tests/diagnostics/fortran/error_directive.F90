module transforms
#ifdef USE_FFTW
  use fftw_transforms
#else
#error choose a backend  ! expect: error-directive
#endif
  implicit none
  public :: forward, backward
end module
