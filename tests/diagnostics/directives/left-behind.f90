! The build of a code that moved to OpenACC may no longer read its OpenMP.
subroutine ported(a)
  implicit none
  !$ integer, parameter :: chunk = 4
  real :: a(9)
  integer :: i
  !$omp parallel do private(gone) schedule(static, chunk)  ! expect: warning
  !$acc parallel loop private(lost)                        ! expect: error
  do i = 1, 9
    a(i) = 0
  end do
end subroutine
