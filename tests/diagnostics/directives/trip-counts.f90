module extents
contains
  elemental real function twice(x)
    real, intent(in) :: x
    twice = 2 * x
  end function
  subroutine double(a)
    real :: a(9)
    !$acc parallel loop
    do i = 1, 9
      a(i) = twice(a(i))
    end do
  end subroutine
  integer function rows()
    rows = 9
  end function
end module

subroutine counted_by_the_host(a, n)
  use extents
  real :: a(9, 9)
  !$acc parallel loop collapse(2)
  do j = 1, rows()
    do i = 1, rows()
      a(i, j) = 0
    end do
  end do
  !$acc kernels
  do i = 1, rows()
    a(i, 1) = 1
  end do
  !$acc end kernels
  !$omp parallel do default(none) shared(a)
  do j = 1, n
    a(1, j) = 2
  end do
end subroutine

subroutine counted_in_the_region(a, n)
  use extents
  real :: a(9, 9)
  !$acc parallel loop
  do j = 1, 9
    do i = 1, rows() ! expect: missing-routine
      a(i, j) = 0
    end do
  end do
  !$omp parallel do default(none) shared(a)
  do j = 1, 9
    do i = 1, n ! expect: unlisted-variable
      a(i, j) = 2
    end do
  end do
end subroutine

subroutine unlisted_scalar(a, factor)
  real :: a(9)
  !$acc parallel loop default(none) copy(a)
  do i = 1, 9
    a(i) = factor ! expect: warning
  end do
end subroutine
