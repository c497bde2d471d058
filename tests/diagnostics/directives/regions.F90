subroutine unclosed(a)
  real :: a(9)
  !$acc data copy(a)
  !$acc kernels            ! expect: unmatched-directive
  a = 0
  !$acc end data
end subroutine

subroutine mismatched(a)
  real :: a(9)
  !$acc kernels
  a = 0
  !$acc end parallel       ! expect: unmatched-directive
end subroutine

subroutine chosen_by_the_build(a)
  real :: a(9)
#ifdef FAST
  !$acc kernels async
#endif
  a = 0
  !$acc end kernels        ! expect: hint
end subroutine

subroutine jumps(a, n)
  real :: a(n)
  if (n < 0) go to 10      ! expect: jump-out-of-region
  do k = 1, 3
    !$acc serial
10  a(1) = 0
    if (n == 1) cycle      ! expect: jump-out-of-region
    if (n == 2) return     ! expect: jump-out-of-region
    do i = 1, n
      if (a(i) > 0) exit
    end do
    !$acc update self(a)   ! expect: misplaced-directive
    !$acc end serial
  end do
end subroutine

subroutine defaults(a, b)
  real :: a(9), b(9)
  !$acc data copy(a)
  !$acc parallel loop default(none)
  do i = 1, size(b)
    a(i) = b(i)            ! expect: unlisted-variable
  end do
  !$acc end data
end subroutine
