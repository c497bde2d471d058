module counts
  integer, allocatable :: total, other
  !$acc declare present(total)           ! expect: nonstandard
  !$acc declare copy(other)              ! expect: bad-clause
end module

subroutine triangle(a, n)
  integer :: n, i, j
  real :: a(n, n)
  !$acc loop collapse(2)                 ! expect: nonstandard
  do j = 1, n
    do i = 1, j
      a(i, j) = 0
    end do
  end do
  !$acc parallel loop collapse(2)        ! expect: bad-directive-loop
  do j = 1, n
    do i = 1, j
      a(i, j) = 1
    end do
  end do
end subroutine
