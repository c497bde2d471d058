#ifdef _OPENACC
#define EACH_COLUMN do j = 1, n
#define END_COLUMNS end do
#else
#define EACH_COLUMN
#define END_COLUMNS
#endif
subroutine shade(a, n, j)
  integer :: n, j, k
  real :: a(n, n)
  !$acc parallel loop collapse(2)
  EACH_COLUMN
  do k = 1, n
    a(k, j) = 0
  end do
  END_COLUMNS
end subroutine

subroutine plain(a, n)
  integer :: n, k
  real :: a(n)
  !$acc parallel loop collapse(2) ! expect: error
  do k = 1, n
    a(k) = 0
  end do
end subroutine
