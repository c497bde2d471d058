#define HELPER attributes(device) subroutine
module state
#ifdef USE_GPU
  use cudafor
#endif
  use iso_c_binding
  implicit none
#ifdef USE_GPU
  integer :: stream
#endif
contains
  HELPER&
    &nothing()
  end subroutine

#define PRECISION double
  subroutine scale_&
    &PRECISION&
    &_array()
  end subroutine scale_double_array

  subroutine wait()
    integer :: status
    !@cuf status = cudaDeviceSynchronize()
    !@cuf status = statsu  ! expect: error
    status = stream  ! expect: error
  end subroutine
end module

module cache
  use cudafor
  use iso_c_binding
  type(c_devptr) :: buffer = c_null_ptr
end module
