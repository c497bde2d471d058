subroutine columns(a, n)
  integer :: n, i, j, k
  real :: a(n, n, n)
  !$acc parallel loop gang vector
  do k = 1, n
    !$acc loop vector                    ! expect: nonstandard
    do j = 1, n
      a(1, j, k) = 0
    end do
    call weigh(a(1, 1, k))               ! expect: nonstandard
  end do
  !$acc parallel loop vector
  do k = 1, n
    !$acc loop worker                    ! expect: misplaced-directive
    do i = 1, n
      a(i, 1, k) = 0
    end do
  end do
contains
  subroutine weigh(x)
    !$acc routine vector
    real :: x
    x = x / 2
  end subroutine
end subroutine
