subroutine between_iterations(n, a, b, c, bin)
  implicit none
  integer :: n, i, j, k, bin(n)
  real :: a(n), b(n), c(n, n)
  !$acc parallel loop
  do i = 2, n
    a(i) = a(i - 1) + 1 ! expect: data-race
  end do
  !$acc parallel loop gang
  do j = 1, n
    b(j) = 0
    !$acc loop vector
    do i = 2, n
      c(i, j) = c(i - 1, j) ! expect: data-race
    end do
  end do
  !$acc parallel loop collapse(2)
  do j = 1, n
    do i = 1, n
      a(i) = a(i) + c(i, j) ! expect: missing-atomic
    end do
  end do
  !$acc parallel loop
  do i = 1, n
    a(bin(i)) = a(bin(i)) + 1 ! expect: missing-atomic
  end do
  k = 0
  !$acc parallel loop
  do i = 1, n
    k = k + 1 ! expect: data-race
    a(k) = b(i)
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    b(i) = a(i + 1) ! expect: out-of-bounds
  end do

  !$acc kernels
  do i = 2, n
    a(i) = a(i - 1) + 1
  end do
  !$acc end kernels
  !$acc parallel loop
  do i = 1, n
    !$acc loop seq
    do j = 2, n
      c(i, j) = c(i, j - 1)
    end do
  end do
  !$acc parallel loop
  do i = 1, n / 2
    a(2 * i) = a(2 * i - 1)
  end do
  !$acc parallel loop
  do i = 1, n
    !$acc atomic update
    a(bin(i)) = a(bin(i)) + 1
  end do
  !$omp target parallel do ordered
  do i = 2, n
    !$omp ordered
    a(i) = a(i - 1)
    !$omp end ordered
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    if (i < n) b(i) = a(i + 1)
  end do
end subroutine

subroutine between_gangs(n, a, b)
  implicit none
  integer :: n, i
  real :: a(n), b(n)
  !$omp target teams num_teams(2)
  a(1) = 2 * a(1) ! expect: missing-atomic
  !$omp end target teams
  !$acc parallel
  !$acc loop
  do i = 1, n
    a(i) = i
  end do
  !$acc loop
  do i = 1, n - 1
    b(i) = a(i + 1) ! expect: data-race
  end do
  !$acc end parallel

  !$omp target
  a(1) = 2 * a(1)
  !$omp end target
  !$acc parallel
  !$acc loop
  do i = 1, n
    a(i) = i
  end do
  !$acc loop
  do i = 1, n
    b(i) = a(i)
  end do
  !$acc end parallel
end subroutine
