subroutine exchange(sent, received, counts, n)
  use mpi
  integer :: n, sent(n), received(n), counts(n), error
  !$acc kernels present(sent, received, counts)
  sent = received + counts
  !$acc end kernels
  !$acc host_data use_device(sent)
  call mpi_alltoallv(sent, counts, counts, mpi_integer, &
    received, counts, counts, mpi_integer, mpi_comm_world, error) ! expect: missing-use-device
  !$acc end host_data
end subroutine

subroutine add(x, y, n)
  use cublas
  integer :: n
  real :: x(n), y(n)
  !$acc host_data use_device(x)
  call cublasSaxpy(n, 2.0, x, 1, y, 1) ! expect: missing-use-device
  !$acc end host_data
  !$acc update self(y)
end subroutine
