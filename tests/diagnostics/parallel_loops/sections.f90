subroutine smooth(a, b, n)
  integer :: n, i
  real :: a(0:n+1), b(n)
  !$acc parallel loop copyin(a(1:n)) copyout(b(1:n))
  do i = 1, n
    b(i) = a(i) + a(i+1)                 ! expect: out-of-bounds
  end do
  !$omp target teams distribute parallel do map(to: a(0:n+1)) map(from: b(1:n-1))
  do i = 1, n
    b(i) = a(i-1) + a(i+1)               ! expect: out-of-bounds
  end do
  !$acc parallel loop copyin(a(1:n)) copyout(b(1:n))
  do i = 1, n
    b(i) = a(n-i+1)
    if (i > 1) b(i) = a(i-1)
  end do
end subroutine

subroutine mapped_above(a, b, n)
  integer :: n, i
  real :: a(0:n+1), b(n)
  !$acc data copyin(a) copyout(b(2:n))
  !$acc parallel loop copyin(a(1:n))
  do i = 1, n
    b(i) = a(i-1)                        ! expect: out-of-bounds
  end do
  !$acc end data
end subroutine
