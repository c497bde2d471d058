subroutine loop_of_either_side(a, b)
  real :: a(9), b(9)
  !$acc data copy(a, b)
  !$acc kernels
  a = 1
  !$acc end kernels
#if defined(_OPENACC)
  !$acc parallel loop
#endif
  do i = 1, 9
    b(i) = a(i)
  end do
  !$acc end data
end subroutine

subroutine loop_of_the_host(a, b)
  real :: a(9), b(9)
  !$acc data copy(a)
  !$acc kernels
  a = 1
  !$acc end kernels
  do i = 1, 9
    b(i) = a(i)                                ! expect: stale-mapped-data
  end do
  !$acc end data
end subroutine

subroutine corrected_on_a_cpu(a)
  real :: a(99)
  !$acc kernels present(a)
  a = 1
  !$acc end kernels
#ifndef USE_GPU
  a(1) = a(1) + 1
#endif
end subroutine
