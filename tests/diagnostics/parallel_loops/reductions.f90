subroutine openacc(n, x, a, r, bins)
  implicit none
  integer :: n, i, j, bins(3)
  real :: x(n), a(n, n), r(n), s, most
  logical :: found
  s = 0; most = 0; found = .false.
  !$acc parallel loop
  do i = 1, n
    s = s + x(i) ! expect: missing-reduction
  end do
  !$acc parallel loop reduction(+:s)
  do i = 1, n
    s = s + x(i)
    if (x(i) > most) most = x(i) ! expect: missing-reduction
    found = found .or. x(i) < 0 ! expect: missing-reduction
  end do
  !$acc parallel loop gang private(s)
  do j = 1, n
    s = 0
    !$acc loop vector
    do i = 1, n
      s = s + a(i, j) ! expect: missing-reduction
    end do
    r(j) = s
  end do
  !$acc parallel loop gang
  do j = 1, n
    !$acc loop vector reduction(+:s)
    do i = 1, n
      s = s + a(i, j) ! expect: missing-reduction
    end do
  end do
  !$acc parallel loop
  do i = 1, n
    do j = 1, 3
      bins(j) = bins(j) + i ! expect: missing-reduction
    end do
  end do
  !$acc kernels loop independent &
  !$acc device_type(nvidia) vector(64)
  do i = 1, n
    s = s * x(i) ! expect: missing-reduction
  end do

  ! The compiler finds these, or runs them in order.
  !$acc kernels
  do i = 1, n
    s = s + x(i)
  end do
  !$acc end kernels
  !$acc parallel loop seq
  do i = 1, n
    s = s + x(i)
  end do
  !$acc serial loop
  do i = 1, n
    s = s + x(i)
  end do
  !$acc parallel loop gang vector
  do j = 1, n
    s = 0
    !$acc loop
    do i = 1, n
      s = s + a(i, j)
    end do
    r(j) = s
  end do
  !$acc parallel reduction(+:s)
  !$acc loop gang
  do j = 1, n
    !$acc loop vector
    do i = 1, n
      s = s + a(i, j)
    end do
  end do
  !$acc end parallel
  !$acc parallel loop copy(s)
  do i = 1, n
    !$acc atomic
    s = s + x(i)
  end do
  print *, s, most, found
end subroutine

subroutine openmp(n, x, s)
  implicit none
  integer :: n, i
  real :: x(n), s, part
  !$omp target teams distribute parallel do map(s)
  do i = 1, n
    ! A `critical` orders only the threads of one team.
    !$omp critical
    s = s + x(i) ! expect: missing-reduction
    !$omp end critical
  end do
  !$omp target parallel do map(s)
  do i = 1, n
    !$omp critical
    s = s + x(i)
    !$omp end critical
  end do
  !$omp target parallel private(part) map(s)
  part = 0
  !$omp do
  do i = 1, n
    part = part + x(i)
  end do
  !$omp atomic
  s = s + part
  !$omp end target parallel
  do concurrent (i = 1:n)
    s = s + x(i) ! expect: missing-reduction
  end do
  do concurrent (i = 1:n) reduce(+:s)
    s = s + x(i)
  end do
end subroutine
