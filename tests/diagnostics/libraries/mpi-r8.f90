! args: --default-real-8
subroutine widened(a, n)
  use mpi
  real :: a(n)
  call MPI_Bcast(a, n, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, ierr)
  call MPI_Bcast(a, n, MPI_REAL, 0, MPI_COMM_WORLD, ierr)
  call MPI_Bcast(a, n, MPI_REAL4, 0, MPI_COMM_WORLD, ierr)  ! expect: mpi-datatype
  call dscal(n, 0.15, a, 1)
end subroutine
