subroutine clear(a, b, n)
  real :: a(n), b(n)
#ifdef USE_CUDA
  attributes(device) :: a
#endif
  !$cuf kernel do
  do i = 1, n
    a(i) = 0
  end do
end subroutine
