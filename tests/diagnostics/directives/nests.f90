subroutine nests(a, n)
  real :: a(n, n)
  !$acc parallel loop collapse(2)
  do j = 1, n
    do i = 1, n
      a(i, j) = 0
    end do
  end do
  !$acc parallel loop tile(8, 8)     ! expect: bad-directive-loop
  do j = 1, n
    a(1, j) = 0
  end do
  !$acc parallel loop collapse(2)    ! expect: bad-directive-loop
  do j = 1, n
    do i = 1, j
      a(i, j) = 0
    end do
  end do
  !$acc parallel loop                ! expect: bad-directive-loop
  a(1, 1) = 0
  !$acc parallel loop vector
  do j = 1, n
    !$acc loop gang                  ! expect: misplaced-directive
    do i = 1, n
      a(i, j) = 0
    end do
  end do
end subroutine
