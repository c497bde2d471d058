! A sum that stays on the device counts on nvfortran, which infers the reduction: only a hint.
subroutine energy(n, x, total)
  implicit none
  integer :: n, i
  real :: x(n), total
  !$acc parallel loop present(x, total) async
  do i = 1, n
    total = total + x(i)
  end do
end subroutine
