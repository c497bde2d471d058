program shared
  implicit none
  !$omp requires unified_shared_memory
  real :: a(9)
  !$omp target map(to: a)
  a = 1
  !$omp end target
  print *, a
end program
