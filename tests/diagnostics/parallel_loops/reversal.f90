subroutine reverse(a, b, n)
  integer :: n, i, j
  real :: a(n), b(n, n), t
  !$acc parallel loop
  do i = 1, n
    a(i) = a(n-i+1)                      ! expect: data-race
  end do
  !$acc parallel loop collapse(2)
  do j = 1, n
    do i = 1, n
      b(i, j) = b(i, 1+(n-j))            ! expect: data-race
    end do
  end do
  !$acc parallel loop
  do i = 1, n/2
    t = a(i)
    a(i) = a(n-i+1)
    a(n-i+1) = t
  end do
end subroutine

subroutine reflect(a, n)
  integer :: n, i
  real :: a(2*n)
  !$acc parallel loop
  do i = 1, n
    a(n+i) = a(n-i+1)
  end do
  !$acc parallel loop
  do i = 1, 2*n
    if (i > n) a(i) = a(2*n-i+1)
  end do
end subroutine
