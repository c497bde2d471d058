subroutine step(a)
  use physics
  real :: a(9, 9)
  !$acc parallel loop gang
  do j = 1, 9
    call column(a(:, j))
    !$acc loop vector
    do i = 1, 9
      a(i, j) = source(a(i, j)) + limit(a(i, j))
      a(i, j) = flux(a(i, j))        ! expect: missing-routine
      call sweep()                   ! expect: misplaced-directive
    end do
  end do
end subroutine
