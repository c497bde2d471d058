! Nothing but `do concurrent` can be what this file maps its data for.
program relax
  implicit none
  integer :: i
  real :: a(9), b(9)
  a = 1; b = 1
  !$omp target enter data map(to: a, b)
  do concurrent (i = 1:9)
    a(i) = 2 * a(i)
    b(i) = a(i)
  end do
  !$omp target update from(b)
  print *, b
  print *, a                                   ! expect: stale-mapped-data
end program
