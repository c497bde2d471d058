subroutine inputs(n, v)
  integer :: n, i, k
  real :: u(n), v(n), w(n)
  u = 1
  !$acc parallel loop copyout(u)
  do i = 1, n
    u(i) = 2 * u(i)                            ! expect: stale-mapped-data
  end do
  !$acc data create(w)
  do k = 1, 3
    !$acc parallel loop
    do i = 1, n
      if (k > 1) v(i) = w(i)
      w(i) = k
    end do
  end do
  !$acc end data
end subroutine

subroutine directions(a, b, c)
  real :: a(9), b(9), c(9)
  !$acc data copy(a, b, c)
  !$acc kernels
  a = 1
  c = 1
  !$acc end kernels
  !$acc update device(a)                       ! expect: stale-mapped-data
  !$acc update device(c(1:2))
  b = 2
  !$acc update self(b)                         ! expect: stale-mapped-data
  !$acc end data
end subroutine

subroutine sums(n, a)
  use mpi
  integer :: n, i, error
  real :: a(n), s, t, most, dt
  s = 0; t = 0; most = 0; dt = 1
  !$acc data copy(s, t) copyin(dt)
  !$acc parallel loop reduction(+:s, t)
  do i = 1, n
    s = s + a(i)
    t = t + a(i) * dt
  end do
  !$acc update self(t)
  print *, t
  print *, s                                   ! expect: stale-mapped-data
  !$acc end data
  !$acc data copy(most) async(1)
  !$acc parallel loop reduction(max:most) async(1)
  do i = 1, n
    most = max(most, a(i))
  end do
  !$acc end data
  call mpi_allreduce(mpi_in_place, most, 1, mpi_real, mpi_max, mpi_comm_world, error) ! expect: missing-wait
end subroutine

subroutine by_value(n, a)
  integer :: n, i
  real :: a(n), dt
  dt = 1
  !$omp target data map(to: dt)
  dt = 2
  !$omp target teams loop
  do i = 1, n
    a(i) = dt
  end do
  !$omp end target data
end subroutine

subroutine queues(n, a, b, c, d)
  use mpi
  integer :: n, i, error
  real :: a(n), b(n), c(n), d(n)
  !$acc data present(a, b, c, d)
  !$acc parallel loop async(1)
  do i = 1, n
    a(i) = i
    c(i) = i
    d(i) = i
  end do
  !$acc parallel loop async(2)
  do i = 2, n - 1
    b(i) = d(i)
  end do
  !$acc parallel loop async(2)
  do i = 1, n
    b(i) = a(i)                                ! expect: missing-wait
  end do
  !$acc update self(c) async(2)                ! expect: missing-wait
  !$acc host_data use_device(d)
  call mpi_send(d, n, mpi_real, 0, 0, mpi_comm_world, error) ! expect: missing-wait
  !$acc end host_data
  !$acc wait
  !$acc end data
end subroutine

subroutine copied_back(c)
  real :: c(9)
  !$acc declare copy(c)
  !$acc kernels
  c = 1
  !$acc end kernels
end subroutine

subroutine others(n, flag)
  use openacc
  integer :: n, i
  logical :: flag
  real :: a(9), b(9), c(9), lost(n), unsent(n), small(3)
  call copied_back(c)
  print *, c
  a = 1
  call acc_copyin_async(a, 1)
  !$acc wait
  !$acc kernels create(a) copyout(c)
  c = a
  !$acc end kernels
  !$acc kernels if(flag) present(b)
  b = 1
  !$acc end kernels
  !$acc parallel loop default(present)
  do i = 1, n
    lost(i) = size(small)                      ! expect: never-present
  end do
  unsent = 0
  !$acc update device(unsent)                  ! expect: never-present
end subroutine
