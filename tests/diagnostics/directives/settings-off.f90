! args: -U_OPENMP
subroutine conditional(x)
  implicit none
  real :: x
  !$omp parallel private(y)
  !$acc update self(y)     ! expect: error
end subroutine
