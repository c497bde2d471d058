subroutine wrong(n, x, s, dt, weights)
  implicit none
  integer :: n, i
  real :: x(n), s, dt, weights(3)
  !$acc parallel loop private(s)
  do i = 1, n
    s = s + x(i) ! expect: missing-reduction
  end do
  !$omp target teams distribute parallel do reduction(+:s)
  do i = 1, n
    s = max(s, x(i)) ! expect: missing-reduction
  end do
  !$acc parallel loop private(dt, weights)
  do i = 1, n
    x(i) = x(i) * dt ! expect: unset-private
    x(i) = x(i) + weights(2) ! expect: unset-private
  end do
end subroutine

subroutine right(n, x, s, dt)
  implicit none
  integer :: n, i, k
  real :: x(n), s, dt, part, last, unused
  !$acc parallel loop firstprivate(dt) private(part, last, unused) reduction(+:s)
  do i = 1, n
    part = 0
    do k = 1, 3
      if (k > 1) part = part + last
      last = x(i) * dt * k
    end do
    s = s - part
  end do
  !$acc parallel loop reduction(max:s)
  do i = 1, n
    if (x(i) > s) s = x(i)
  end do
  !$acc parallel loop reduction(s) ! expect: warning
  do i = 1, n
    s = s + x(i)
  end do
end subroutine
