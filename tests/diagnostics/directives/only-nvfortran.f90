subroutine tolerated(a, n)
  real :: a(n, n)
  !$acc data copy(a)
  if (n < 1) return                      ! expect: nonstandard
  !$acc kernels loop gang
  do j = 1, n
    !$acc loop gang vector               ! expect: nonstandard
    do i = 1, n
      a(i, j) = 0
    end do
  end do
  !$acc parallel loop                    ! expect: nonstandard
  a = 1
  !$acc end data
end subroutine
