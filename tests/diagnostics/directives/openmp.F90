#define OFFLOAD target teams loop
subroutine openmp(a, n)
  implicit none
  integer :: n, i
  real :: a(n), total, scale
  real, save :: seed
  !$omp threadprivate(seed)
  !$ integer :: thread
  !$omp OFFLOAD map(always, tofrom: a) reduction(+: total) if(target: n > 9)
  do i = 1, n
    total = total + a(i)
  end do
  !$omp target enter data map(from: a)           ! expect: bad-clause
  !$omp target update                            ! expect: bad-clause
  !$omp parallel default(none) shared(a, n) private(thread)
  !$omp do schedule(dynamc, 4)                   ! expect: bad-clause
  do i = 1, n
    a(i) = scale * seed                          ! expect: unlisted-variable
    !$omp barrier                                ! expect: misplaced-directive
    if (a(i) < 0) exit                           ! expect: jump-out-of-region
    if (a(i) > 1) cycle
  end do
  !$omp end do nowait
  !$omp critical (sum)
  !$omp end critical (other)                     ! expect: unmatched-directive
  !$omp end parallel
  !$omp parallel
  block
    a(1) = 0
  end block
  !$omp task depend(iterator(j = 1:n), in: a(j))
  !$omp end task
end subroutine
